# No resources finalizer: deleting this Application leaves its objects.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: clusters
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/acme/platform.git
    targetRevision: main
    path: examples/gitops/clusters
    kustomize:
      patches:
        # Registers each cluster with Argo CD, under the label that workloads.yaml selects.
        - target: {kind: GkeCluster}
          patch: '[{"op": "add", "path": "/spec/connection", "value": {"argoCD": {"labels": {"fleet": "acme"}}}}]'
  destination: {server: "https://kubernetes.default.svc", namespace: platform}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    # Never Force=true with Replace=true: they recreate the object, and with `deletionPolicy: Delete`
    # that deletes the cluster in GKE.
    syncOptions: [ServerSideApply=true, CreateNamespace=true]
