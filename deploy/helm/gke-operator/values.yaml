image:
  repository: gke-operator
  # Default: the chart's appVersion.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

crds:
  # Upgraded with the release and kept when it is uninstalled. Only one release in a cluster can install them.
  install: true

# Serve this namespace alone, with Roles only. Empty: every namespace.
watchNamespace: ""

# How long a deletion in GKE waits for an object that may still arrive, as in a rename.
gracePeriod: 1m

# Where spec.connection.argoCD registers clusters.
argocdNamespace: ""

connection:
  # Grants get, create, patch and delete on Secrets and ConfigMaps, which spec.connection needs.
  enabled: false
  # Grants them only here, and in argocdNamespace. Empty: in every namespace that is served.
  namespaces: []

# A list of {namespaces, projects, impersonate, prometheus}. With it, anything not listed is refused.
tenants: []

# More flags of `gke-operator run`, such as --selector=shard=a or --quota-project=acme-ops.
extraArgs: []
env: []
volumes: []
volumeMounts: []

rbac:
  # Adds GkeClusters and GkeNodePools to the built-in view, edit and admin roles. Off with watchNamespace.
  aggregate: true

serviceAccount:
  # To act as a Google service account: {iam.gke.io/gcp-service-account: EMAIL}.
  annotations: {}

resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 512Mi}

podAnnotations: {}
podLabels: {}
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
priorityClassName: ""

monitoring:
  # These two need the Prometheus Operator's CRDs.
  podMonitor: false
  alerts: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # Added to all three, for the selectors of your Prometheus.
  labels: {}
