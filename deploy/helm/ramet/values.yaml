# docs/kubernetes.md explains these. Those marked "required" have no default.

image:
  # Required. It holds the images ramet-api and ramet-hostd.
  registry: ""
  # The chart's appVersion, if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret with host-token, bootstrap-key, operator-key, secrets-key and catalog-password.
keysSecret: ramet-keys

catalog:
  # Required: jdbc:postgresql://HOST:5432/DATABASE?user=USER
  url: ""
  # A Secret with ca.crt, for sslrootcert=/etc/ramet/catalog/ca.crt in the URL.
  caSecret: ""

temporal:
  # Required: HOST:PORT
  address: ""
  namespace: default
  # Any of the next four turns TLS on too.
  tls: false
  serverName: ""
  # Secrets with ca.crt; with tls.crt and tls.key; with api-key.
  caSecret: ""
  clientSecret: ""
  apiKeySecret: ""

bucket:
  # Required: s3://NAME/PREFIX
  url: ""
  endpoint: ""
  region: ""
  # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
  credentialsSecret: ramet-bucket

api:
  replicas: 2
  # api's own defaults, if empty. A hostd pod that stays away for longer costs its host's running sandboxes.
  hostLease: ""
  hostLossGrace: ""
  previewUrl: ""
  extraArgs: []
  env: {}
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 2Gi}
  nodeSelector:
    kubernetes.io/arch: amd64
  tolerations: []

hostd:
  port: 7264
  # "[$(NODE_IP)]" where nodes have IPv6 addresses.
  listenHost: $(NODE_IP)
  stateDir: /var/lib/ramet/host
  # Not auto, which would fall back to emulation on a node whose KVM is broken.
  vmm: firecracker
  # 0 leaves hostd's own default.
  memoryBudgetMib: 0
  bucketCacheMib: 0
  extraArgs: []
  env: {}
  # No limits: the guests' shared memory is charged to the pod that wrote it.
  requests: {cpu: "1", memory: 2Gi}
  priorityClassName: system-node-critical
  nodeSelector:
    ramet.dev/host: "true"
  tolerations:
    - {key: ramet.dev/host, operator: Exists}
  maxUnavailable: 1
  # Pulls a new image onto each host before an upgrade stops any pod.
  prePull: true

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may reach the API and previews, beside the pods of this namespace.
  clients: []
  # The addresses from which nodes reach pods. Guests' calls to the API come from these.
  hostCidrs: []
  # What api may connect to, beside DNS and hostd.
  egressPorts: [443, 5432, 6443, 7233]

metrics:
  # NetworkPolicy peers that may scrape api.
  scrapers: []
  # Needs the Prometheus operator.
  podMonitor: false
  podMonitorLabels: {}

tunnel:
  enabled: false
  # All required when it is enabled. The Secret has credentials.json.
  id: ""
  credentialsSecret: ramet-tunnel
  hostname: ""
  # https://TEAM.cloudflareaccess.com, and the audience tag of the Access application.
  issuer: ""
  audience: ""
  # As in *.example.dev. Without it, previews are not published.
  previewHostname: ""
  image: docker.io/cloudflare/cloudflared:2026.8.2
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 64Mi}
    limits: {memory: 256Mi}
