# Deleting it would delete the GkeClusters in it. So it is never pruned, and lacks the label that uninstalling selects.
apiVersion: v1
kind: Namespace
metadata:
  name: gke-operator
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
