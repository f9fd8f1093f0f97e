{{- if .Values.metrics.podMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- $metadata := include "ramet.metadata" (list . "api") | fromYaml }}
  {{- toYaml (merge $metadata (dict "labels" .Values.metrics.podMonitorLabels)) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "ramet.selector" (list . "api") | nindent 6 }}
  podMetricsEndpoints:
    - {port: http, path: /metrics}
{{- end }}
