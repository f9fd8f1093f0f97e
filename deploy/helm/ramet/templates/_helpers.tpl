{{- define "ramet.name" -}}
{{ ternary .Release.Name (printf "%s-ramet" .Release.Name) (contains "ramet" .Release.Name) | trunc 50 | trimSuffix "-" }}
{{- end }}

{{/* The next three take (list $ COMPONENT). */}}
{{- define "ramet.selector" -}}
app.kubernetes.io/name: ramet
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "ramet.metadata" -}}
name: {{ include "ramet.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "ramet.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
{{- end }}

{{- define "ramet.image" -}}
{{ $root := first . -}}
{{ $root.Values.image.registry }}/ramet-{{ last . }}:{{ $root.Values.image.tag | default $root.Chart.AppVersion }}
{{- end }}

{{/* Without service links, since api would read a variable such as RAMET_API_PORT as an option. */}}
{{- define "ramet.pod" -}}
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "ramet.unprivilegedPod" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "ramet.unprivilegedContainer" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "ramet.env" -}}
{{- range $name, $value := . }}
- name: {{ $name | quote }}
  value: {{ $value | quote }}
{{- end }}
{{- end }}

{{- define "ramet.bucketCredentials" -}}
{{- with .Values.bucket.credentialsSecret }}
envFrom:
  - secretRef: {name: {{ . | quote }}}
{{- end }}
{{- end }}

{{- define "ramet.catalogArgs" -}}
{{- if regexMatch "[?&]password=" .Values.catalog.url }}
{{- fail "catalog.url is shown to whoever can read pods: put the password in keysSecret, as catalog-password" }}
{{- end -}}
- {{ printf "--ramet.catalog-url=%s" .Values.catalog.url | quote }}
- --ramet.catalog-password-file=/etc/ramet/keys/catalog-password
{{- end }}

{{/* The next two take a map from a folder under /etc/ramet to its Secret's name, which may be empty. */}}
{{- define "ramet.secretMounts" -}}
{{- range $folder, $secret := . }}
{{- if $secret }}
- {name: {{ $folder }}, mountPath: /etc/ramet/{{ $folder }}, readOnly: true}
{{- end }}
{{- end }}
{{- end }}

{{- define "ramet.secretVolumes" -}}
{{- range $folder, $secret := . }}
{{- if $secret }}
- name: {{ $folder }}
  secret: {secretName: {{ $secret | quote }}, defaultMode: 288}
{{- end }}
{{- end }}
{{- end }}

{{/* It takes (list $ COMPONENT). */}}
{{- define "ramet.spread" -}}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels:
        {{- include "ramet.selector" . | nindent 8 }}
{{- end }}
