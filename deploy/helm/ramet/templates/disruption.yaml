{{- range $component := ternary (list "api" "tunnel") (list "api") .Values.tunnel.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "ramet.metadata" (list $ $component) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "ramet.selector" (list $ $component) | nindent 6 }}
{{- end }}
