{{- $hostd := list . "hostd" }}
{{- $values := .Values.hostd }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "ramet.metadata" $hostd | nindent 2 }}
spec:
  # No surge: one hostd at a time can hold a node's state.
  updateStrategy:
    rollingUpdate: {maxUnavailable: {{ $values.maxUnavailable }}, maxSurge: 0}
  minReadySeconds: 10
  selector:
    matchLabels:
      {{- include "ramet.selector" $hostd | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "ramet.selector" $hostd | nindent 8 }}
    spec:
      # The VMs would end with a pid namespace of the pod's, and lose their link with its network namespace.
      hostPID: true
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      automountServiceAccountToken: false
      # hostd is built to be killed, and its guests' disks wait for the next one.
      terminationGracePeriodSeconds: 2
      {{- include "ramet.pod" . | nindent 6 }}
      priorityClassName: {{ $values.priorityClassName | quote }}
      nodeSelector: {{ toJson $values.nodeSelector }}
      tolerations: {{ toJson $values.tolerations }}
      containers:
        - name: hostd
          image: {{ include "ramet.image" $hostd | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - hostd
            - serve
            - --leased
            - {{ printf "--listen=%s:%d" $values.listenHost (int $values.port) | quote }}
            - --state-dir=/var/lib/ramet/host
            - --images=/opt/ramet/images
            - --token-file=/etc/ramet/keys/host-token
            - {{ printf "--bucket=%s" .Values.bucket.url | quote }}
            {{- with .Values.bucket.endpoint }}
            - {{ printf "--bucket-endpoint=%s" . | quote }}
            {{- end }}
            {{- with .Values.bucket.region }}
            - {{ printf "--bucket-region=%s" . | quote }}
            {{- end }}
            {{- with $values.bucketCacheMib }}
            - --bucket-cache-mib={{ int64 . }}
            {{- end }}
            {{- with $values.memoryBudgetMib }}
            - --memory-budget-mib={{ int64 . }}
            {{- end }}
            {{- range $values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: NODE_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            {{- include "ramet.env" (merge (dict "RAMET_VMM" $values.vmm) $values.env) | trim | nindent 12 }}
          {{- include "ramet.bucketCredentials" . | trim | nindent 10 }}
          ports:
            - {name: grpc, containerPort: {{ $values.port }}}
          # It listens once it has adopted the VMs. It has no liveness probe, which could only cut that short.
          readinessProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 2
          resources:
            requests: {{ toJson $values.requests }}
          securityContext:
            # This also leaves it in the node's cgroup namespace, and without a seccomp filter.
            privileged: true
            runAsUser: 0
            readOnlyRootFilesystem: true
          volumeMounts:
            # The tmpfs and the network namespaces that hostd mounts here must be the node's.
            - {name: runtime, mountPath: /run/ramet, mountPropagation: Bidirectional}
            # The VMs' groups are at the top of the tree, which a container is not otherwise shown under cgroup v1.
            - {name: cgroups, mountPath: /sys/fs/cgroup}
            - {name: state, mountPath: /var/lib/ramet/host}
            # For the rule that keeps the node's udev from reading guests' disks.
            - {name: udev-rules, mountPath: /run/udev/rules.d}
            - {name: tmp, mountPath: /tmp}
            - {name: keys, mountPath: /etc/ramet/keys, readOnly: true}
      volumes:
        - name: runtime
          hostPath: {path: /run/ramet, type: DirectoryOrCreate}
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        - name: state
          hostPath: {path: {{ $values.stateDir | quote }}, type: DirectoryOrCreate}
        - name: udev-rules
          hostPath: {path: /run/udev/rules.d, type: DirectoryOrCreate}
        - {name: tmp, emptyDir: {}}
        - name: keys
          secret:
            secretName: {{ .Values.keysSecret | quote }}
            defaultMode: 256
            items: [{key: host-token, path: host-token}]
