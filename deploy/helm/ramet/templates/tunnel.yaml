{{- define "ramet.tunnelConfig" -}}
{{- $api := printf "http://%s-api.%s.svc" (include "ramet.name" .) .Release.Namespace -}}
tunnel: {{ .Values.tunnel.id | quote }}
credentials-file: /etc/ramet/tunnel/credentials.json
metrics: ":2000"
ingress:
  - hostname: {{ .Values.tunnel.hostname | quote }}
    service: {{ $api }}:7267
  {{- with .Values.tunnel.previewHostname }}
  - hostname: {{ quote . }}
    service: {{ $api }}:7266
  {{- end }}
  - service: http_status:404
{{- end }}

{{- if .Values.tunnel.enabled }}
{{- $tunnel := list . "tunnel" }}
{{- $secrets := dict "tunnel" .Values.tunnel.credentialsSecret }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ramet.metadata" $tunnel | nindent 2 }}
data:
  config.yaml: |
    {{- include "ramet.tunnelConfig" . | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "ramet.metadata" $tunnel | nindent 2 }}
spec:
  replicas: {{ .Values.tunnel.replicas }}
  selector:
    matchLabels:
      {{- include "ramet.selector" $tunnel | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "ramet.selector" $tunnel | nindent 8 }}
      annotations:
        ramet.dev/config-digest: {{ include "ramet.tunnelConfig" . | sha256sum | quote }}
    spec:
      automountServiceAccountToken: false
      {{- include "ramet.pod" . | nindent 6 }}
      {{- include "ramet.unprivilegedPod" . | nindent 6 }}
      {{- include "ramet.spread" $tunnel | nindent 6 }}
      nodeSelector: {{ toJson .Values.api.nodeSelector }}
      tolerations: {{ toJson .Values.api.tolerations }}
      containers:
        - name: cloudflared
          image: {{ .Values.tunnel.image | quote }}
          args: [tunnel, --config, /etc/cloudflared/config.yaml, run]
          # It answers 200 while it has a connection to the edge.
          readinessProbe:
            httpGet: {path: /ready, port: 2000}
          livenessProbe:
            httpGet: {path: /ready, port: 2000}
            failureThreshold: 12
          resources: {{ toJson .Values.tunnel.resources }}
          {{- include "ramet.unprivilegedContainer" . | nindent 10 }}
          volumeMounts:
            - {name: config, mountPath: /etc/cloudflared, readOnly: true}
            {{- include "ramet.secretMounts" $secrets | trim | nindent 12 }}
      volumes:
        - name: config
          configMap: {name: {{ include "ramet.name" . }}-tunnel}
        {{- include "ramet.secretVolumes" $secrets | trim | nindent 8 }}
{{- end }}
