{{- /*
A DaemonSet stops a pod before it pulls the next one's image, and a slow pull or a wrong tag would then cost the host
its sandboxes. Helm waits for these pods, one for each host whose image is to change.
*/}}
{{- if and .Release.IsUpgrade .Values.hostd.prePull }}
{{- $image := include "ramet.image" (list . "hostd") }}
{{- range $pod := (lookup "v1" "Pod" .Release.Namespace "").items }}
{{- $labels := $pod.metadata.labels | default dict }}
{{- $ours := and (eq (get $labels "app.kubernetes.io/instance") $.Release.Name) (eq (get $labels "app.kubernetes.io/component") "hostd") }}
{{- $ready := false }}
{{- range dig "status" "conditions" list $pod }}
{{- $ready = or $ready (and (eq .type "Ready") (eq .status "True")) }}
{{- end }}
{{- if and $ours $ready (ne (first $pod.spec.containers).image $image) }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "ramet.name" $ }}-pull-{{ sha256sum $pod.spec.nodeName | trunc 8 }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "ramet.selector" (list $ "pull") | nindent 4 }}
  annotations:
    helm.sh/hook: pre-upgrade
    # Before the migration, which cannot be undone.
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  nodeName: {{ $pod.spec.nodeName | quote }}
  tolerations: [{operator: Exists}]
  restartPolicy: Never
  automountServiceAccountToken: false
  {{- include "ramet.pod" $ | nindent 2 }}
  {{- include "ramet.unprivilegedPod" $ | nindent 2 }}
  containers:
    - name: pull
      image: {{ $image | quote }}
      imagePullPolicy: {{ $.Values.image.pullPolicy }}
      command: [/bin/true]
      {{- include "ramet.unprivilegedContainer" $ | nindent 6 }}
{{- end }}
{{- end }}
{{- end }}
