# Deploys into every cluster that the operator has registered.
# The ServiceAccounts argocd-application-controller and argocd-server must act as a Google service account, through the
# annotation iam.gke.io/gcp-service-account: see "Signing in" in docs/gitops.md.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: workloads
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - clusters:
        selector:
          matchLabels: {fleet: acme}
  syncPolicy:
    # A cluster that is no longer registered keeps its workloads.
    preserveResourcesOnDeletion: true
  template:
    metadata:
      name: "workloads-{{.nameNormalized}}"
    spec:
      project: default
      source:
        repoURL: https://git.example.com/acme/platform.git
        targetRevision: main
        path: workloads/common
      destination: {server: "{{.server}}"}
      syncPolicy:
        automated: {}
