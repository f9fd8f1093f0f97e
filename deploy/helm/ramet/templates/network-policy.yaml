{{- /* hostd has none: policies do not apply to the node's network. It accepts only api's TLS key. */}}
{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $tunnel := .Values.tunnel }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "ramet.metadata" (list . "api") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "ramet.selector" (list . "api") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 7263}, {port: 7266}]
      from:
        # Not the tunnel, which would get round the edge's assertion here.
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: NotIn, values: [tunnel]}
        {{- range $policy.clients }}
        - {{ toJson . }}
        {{- end }}
    {{- if or $policy.hostCidrs .Values.metrics.scrapers }}
    - ports: [{port: 7263}]
      from:
        {{- range $policy.hostCidrs }}
        - ipBlock: {cidr: {{ quote . }}}
        {{- end }}
        {{- range .Values.metrics.scrapers }}
        - {{ toJson . }}
        {{- end }}
    {{- end }}
    {{- if $tunnel.enabled }}
    - ports: [{port: 7267}{{ if $tunnel.previewHostname }}, {port: 7266}{{ end }}]
      from:
        - podSelector:
            matchLabels:
              {{- include "ramet.selector" (list . "tunnel") | nindent 14 }}
    {{- end }}
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53}
        - {port: {{ .Values.hostd.port }}}
        {{- range $policy.egressPorts }}
        - {port: {{ . }}}
        {{- end }}
{{- if $tunnel.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "ramet.metadata" (list . "tunnel") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "ramet.selector" (list . "tunnel") | nindent 6 }}
  # With no rule for ingress, only its node reaches it, for the probes.
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53}
        - {port: 7844, protocol: UDP}
        - {port: 7844}
    - ports: [{port: 7267}{{ if $tunnel.previewHostname }}, {port: 7266}{{ end }}]
      to:
        - podSelector:
            matchLabels:
              {{- include "ramet.selector" (list . "api") | nindent 14 }}
{{- end }}
{{- end }}
