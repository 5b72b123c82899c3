# Deploys into every cluster that the operator has registered. Needs Workload Identity for Argo CD's controller and server.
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
