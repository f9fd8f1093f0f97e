{{- $api := list . "api" }}
{{- $temporal := .Values.temporal }}
{{- $tunnel := .Values.tunnel }}
{{- $secrets := dict "keys" .Values.keysSecret "catalog" .Values.catalog.caSecret "temporal-ca" $temporal.caSecret "temporal-client" $temporal.clientSecret "temporal-api-key" $temporal.apiKeySecret }}
{{- $previewUrl := .Values.api.previewUrl }}
{{- if and (not $previewUrl) $tunnel.enabled $tunnel.previewHostname }}
{{- $previewUrl = printf "https://%s" $tunnel.previewHostname }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "ramet.metadata" $api | nindent 2 }}
spec:
  replicas: {{ .Values.api.replicas }}
  # With no api left to renew their leases, hosts would freeze their VMs.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "ramet.selector" $api | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "ramet.selector" $api | nindent 8 }}
    spec:
      serviceAccountName: {{ include "ramet.name" . }}-api
      {{- include "ramet.pod" . | nindent 6 }}
      {{- include "ramet.unprivilegedPod" . | nindent 6 }}
      {{- include "ramet.spread" $api | nindent 6 }}
      nodeSelector: {{ toJson .Values.api.nodeSelector }}
      tolerations: {{ toJson .Values.api.tolerations }}
      containers:
        - name: api
          image: {{ include "ramet.image" $api | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - api
            - --server.port=7263
            # In a pod Spring would otherwise take any neighbour's X-Forwarded-For for the audit log's address.
            - --server.forward-headers-strategy=none
            - --ramet.preview-port=7266
            {{- with $previewUrl }}
            - {{ printf "--ramet.preview-url=%s" . | quote }}
            {{- end }}
            - --ramet.relay-url=http://{{ include "ramet.name" . }}-api.{{ .Release.Namespace }}.svc:7263
            {{- include "ramet.catalogArgs" . | nindent 12 }}
            - --ramet.hostd-token-file=/etc/ramet/keys/host-token
            - --ramet.bootstrap-key-file=/etc/ramet/keys/bootstrap-key
            - --ramet.operator-key-file=/etc/ramet/keys/operator-key
            - --ramet.secrets-key-file=/etc/ramet/keys/secrets-key
            - {{ printf "--ramet.temporal-address=%s" $temporal.address | quote }}
            - {{ printf "--ramet.temporal-namespace=%s" $temporal.namespace | quote }}
            {{- if $temporal.tls }}
            - --ramet.temporal-tls=true
            {{- end }}
            {{- with $temporal.serverName }}
            - {{ printf "--ramet.temporal-server-name=%s" . | quote }}
            {{- end }}
            {{- if $temporal.caSecret }}
            - --ramet.temporal-ca-file=/etc/ramet/temporal-ca/ca.crt
            {{- end }}
            {{- if $temporal.clientSecret }}
            - --ramet.temporal-cert-file=/etc/ramet/temporal-client/tls.crt
            - --ramet.temporal-key-file=/etc/ramet/temporal-client/tls.key
            {{- end }}
            {{- if $temporal.apiKeySecret }}
            - --ramet.temporal-api-key-file=/etc/ramet/temporal-api-key/api-key
            {{- end }}
            - {{ printf "--ramet.bucket=%s" .Values.bucket.url | quote }}
            {{- with .Values.bucket.endpoint }}
            - {{ printf "--ramet.bucket-endpoint=%s" . | quote }}
            {{- end }}
            {{- with .Values.bucket.region }}
            - {{ printf "--ramet.bucket-region=%s" . | quote }}
            {{- end }}
            - --ramet.kubernetes-namespace={{ .Release.Namespace }}
            - --ramet.kubernetes-selector=app.kubernetes.io/name=ramet,app.kubernetes.io/instance={{ .Release.Name }},app.kubernetes.io/component=hostd
            - --ramet.kubernetes-hostd-port={{ .Values.hostd.port }}
            {{- with .Values.api.hostLease }}
            - --ramet.host-lease={{ . }}
            {{- end }}
            {{- with .Values.api.hostLossGrace }}
            - --ramet.host-loss-grace={{ . }}
            {{- end }}
            {{- if $tunnel.enabled }}
            - --ramet.edge-port=7267
            - {{ printf "--ramet.edge-issuer=%s" $tunnel.issuer | quote }}
            - {{ printf "--ramet.edge-audience=%s" $tunnel.audience | quote }}
            {{- end }}
            {{- range .Values.api.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- include "ramet.env" (merge (dict) .Values.api.env (dict "JDK_JAVA_OPTIONS" "-XX:MaxRAMPercentage=60")) | trim | nindent 12 }}
          {{- include "ramet.bucketCredentials" . | trim | nindent 10 }}
          ports:
            - {name: http, containerPort: 7263}
            - {name: previews, containerPort: 7266}
            {{- if $tunnel.enabled }}
            - {name: edge, containerPort: 7267}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            # Not /readyz: without Temporal, every replica would leave the Service, though commands and files work.
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # api stops at once, so the Service must stop sending it requests first.
            preStop:
              sleep: {seconds: 5}
          resources: {{ toJson .Values.api.resources }}
          {{- include "ramet.unprivilegedContainer" . | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- include "ramet.secretMounts" $secrets | trim | nindent 12 }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- include "ramet.secretVolumes" $secrets | trim | nindent 8 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "ramet.metadata" $api | nindent 2 }}
spec:
  type: ClusterIP
  selector:
    {{- include "ramet.selector" $api | nindent 4 }}
  ports:
    - {name: http, port: 7263, targetPort: http}
    - {name: previews, port: 7266, targetPort: previews}
    {{- if $tunnel.enabled }}
    - {name: edge, port: 7267, targetPort: edge}
    {{- end }}
