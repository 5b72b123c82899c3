apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - gkeclusters.yaml
  - gkenodepools.yaml
# Deleting a CRD deletes its objects, so no GitOps tool may prune these.
commonAnnotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false,ServerSideApply=true
  kustomize.toolkit.fluxcd.io/prune: disabled
