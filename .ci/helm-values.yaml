# Turns on every branch of the chart that the defaults leave off.
image:
  digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
imagePullSecrets: [{name: pull}]
crds: {install: false}
watchNamespace: platform
argocdNamespace: argocd
connection: {enabled: true}
tenants:
  - {namespaces: [platform], projects: [acme-prod], impersonate: gke@acme-prod.iam.gserviceaccount.com}
extraArgs: [--selector=shard=a]
env: [{name: RUST_LOG, value: debug}]
volumes: [{name: login, secret: {secretName: login}}]
volumeMounts: [{name: login, mountPath: /login}]
serviceAccount:
  name: operator
  annotations: {iam.gke.io/gcp-service-account: operator@acme-ops.iam.gserviceaccount.com}
podAnnotations: {team: platform}
podLabels: {team: platform}
tolerations: [{operator: Exists}]
priorityClassName: system-cluster-critical
monitoring: {podMonitor: true, alerts: true, dashboard: true, labels: {release: prometheus}}
nameOverride: operator
fullnameOverride: fleet
commonLabels: {cost-center: "42"}
tenantsRequired: true
guards: {deletion: true, approval: true}
notify: {urlSecret: {name: slack, key: webhook}, format: slack}
podSecurityContext: {runAsUser: null, runAsGroup: null}
