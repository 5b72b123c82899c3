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
    # A sync that failed on a bad commit takes up the next one, rather than retry the old. Needs Argo CD 3.2.
    retry: {limit: 5, refresh: true}
    # PruneLast: in a rename, the new object is there before the old one goes.
    # Never force a sync, by option or by flag: it deletes an object whose edit is refused, and its status with it.
    syncOptions: [ServerSideApply=true, CreateNamespace=true, PruneLast=true]
