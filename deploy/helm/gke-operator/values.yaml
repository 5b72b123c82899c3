image:
  repository: gke-operator
  # Default: the chart's appVersion.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

# Replaces the chart's name, in labels and in the objects' names.
nameOverride: ""
# Replaces the objects' names whole, and with them the Lease's.
fullnameOverride: ""
# Added to every object, and to the pods.
commonLabels: {}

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
# With this, an empty `tenants` refuses every namespace. Without it, removing the last tenant lets them all in.
tenantsRequired: false

# Admission policies, for watchNamespace or else the whole cluster. `guards: true` turns on both.
guards:
  # An object with deletionPolicy: Delete can be deleted only once it is annotated gke-operator.dev/confirm-deletion.
  deletion: false
  # Only those with the RBAC verb `approve` can set the annotations approve and run-now.
  approval: false

notify:
  # A Secret, in the release's namespace, that holds the webhook's URL. Restart the pods after changing its content.
  urlSecret: {name: "", key: url}
  # cloudevents or slack. Empty: cloudevents.
  format: ""

# More flags of `gke-operator run`, such as --selector=shard=a or --quota-project=acme-ops.
extraArgs: []
env: []
volumes: []
volumeMounts: []

rbac:
  # Adds GkeClusters and GkeNodePools to the built-in view, edit and admin roles. Off with watchNamespace.
  aggregate: true

serviceAccount:
  # Each ServiceAccount needs its own rights in Google Cloud. Shards in one namespace can share one.
  create: true
  # Default: the objects' name.
  name: ""
  # To act as a Google service account: {iam.gke.io/gcp-service-account: EMAIL}.
  annotations: {}

resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 512Mi}

# Both meet the Pod Security level `restricted`. Set a field to null to drop it.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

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
