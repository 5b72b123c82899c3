# Deploys into the new cluster with no stored credentials. Needs Flux 2.7.
# The ServiceAccount kustomize-controller must act as a Google service account, through the annotation
# iam.gke.io/gcp-service-account: see "Signing in" in docs/gitops.md.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: prod-workloads
  namespace: platform
spec:
  dependsOn:
    - name: clusters
  sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  path: ./workloads/prod
  interval: 10m
  prune: true
  kubeConfig:
    configMapRef: {name: prod}
