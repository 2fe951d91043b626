# Required. No image is published: build the Dockerfile and push it to your registry.
image: ""

# Brokers to start from, as HOST:PORT. Leave it empty if config lists clusters.
servers: []
# More flags, such as --kafka.cluster-name=prod. Passwords go in secrets, not here.
args: []
env: []
# The config file, as a map or as text (--set-file config=lagwatch.yml). A change restarts the pods.
config:

# File name to content, mounted in /etc/lagwatch/secrets/.
secrets: {}
# Names of your own Secrets, each mounted in /etc/lagwatch/existing-secrets/NAME/.
existingSecrets: []
# More volumes for the pod, and where lagwatch sees them: a folder of Spark checkpoints, for example.
extraVolumes: []
extraVolumeMounts: []

# Whole copies of lagwatch, which are replaced one at a time. The rules merge them.
replicas: 1
# Above 1, this many workloads split the groups, and each has all the replicas.
shards: 1

# Where each pod keeps its state file, which holds what it has learnt and its open alerts.
state:
  # true gives each pod of a StatefulSet a PersistentVolumeClaim, which needs a storage class.
  # false gives each pod of a Deployment an emptyDir, so a new pod starts from nothing.
  persistent: true
  size: 1Gi
  # Default: the cluster's default class.
  storageClassName: ""

port: 9308
resources:
  requests: {cpu: 50m, memory: 128Mi}
podLabels: {}
podAnnotations: {}
# Laid over the pod's spec: imagePullSecrets, nodeSelector, affinity, tolerations and the like. A list replaces the chart's.
podSpec: {}
serviceAccount:
  annotations: {}

# These two need the Prometheus Operator. Their labels are for its selectors.
serviceMonitor:
  enabled: false
  labels: {}
  # Where people reach the status page, for the link in each alert. Default: the pod's address.
  statusURL: ""
  # Laid over the endpoint: scheme, tlsConfig, basicAuth, relabelings and the like.
  endpoint:
    interval: 15s
# The rules cover every lagwatch that a Prometheus scrapes, so turn them on in one release only.
prometheusRule:
  enabled: false
  labels: {}

# One ConfigMap for each dashboard, for Grafana's sidecar.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}
