{{- $migrate := list . "migrate" }}
{{- $ca := dict "catalog" .Values.catalog.caSecret }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "ramet.metadata" $migrate | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      labels:
        {{- include "ramet.selector" $migrate | nindent 8 }}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      {{- include "ramet.pod" . | nindent 6 }}
      {{- include "ramet.unprivilegedPod" . | nindent 6 }}
      nodeSelector: {{ toJson .Values.api.nodeSelector }}
      tolerations: {{ toJson .Values.api.tolerations }}
      containers:
        - name: migrate
          image: {{ include "ramet.image" (list . "api") | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - api
            - migrate
            {{- include "ramet.catalogArgs" . | nindent 12 }}
          resources: {{ toJson .Values.api.resources }}
          {{- include "ramet.unprivilegedContainer" . | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: keys, mountPath: /etc/ramet/keys, readOnly: true}
            {{- include "ramet.secretMounts" $ca | trim | nindent 12 }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: keys
          secret:
            secretName: {{ .Values.keysSecret | quote }}
            defaultMode: 288
            items: [{key: catalog-password, path: catalog-password}]
        {{- include "ramet.secretVolumes" $ca | trim | nindent 8 }}
