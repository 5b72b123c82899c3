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

# A list of {namespaces, projects, impersonate, prometheus}. Anything not listed is refused, so [] refuses every
# namespace. null restricts nothing.
tenants: null
# Takes a null `tenants` for [], as when the last entry is deleted from under the key.
tenantsRequired: false

# Admission policies, for watchNamespace or else the whole cluster. `guards: true` turns on both.
guards:
  # Refuses to delete an object with deletionPolicy: Delete until it is annotated gke-operator.dev/confirm-deletion.
  # Always on without watchNamespace.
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
  # Which built-in roles gain GkeClusters and GkeNodePools. null: view. true: edit and admin too, so that whoever edits
  # any namespace may use the operator. false: none. Off with watchNamespace.
  aggregate: null

serviceAccount:
  # Each ServiceAccount needs its own rights in Google Cloud. Shards in one namespace can share one.
  create: true
  # Default: the objects' name.
  name: ""
  # On GKE, {iam.gke.io/gcp-service-account: EMAIL}, with the account that deploy/setup-project made.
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
  # Where people read the folder `docs`. Each alert's runbook_url leads to a page of it.
  manualUrl: docs
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # Added to all three, for the selectors of your Prometheus.
  labels: {}
