# Admission policies; see docs/gitops.md. Each file also works alone. A cluster-wide install has its own deletion guard.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - approval.yaml
  - deletion.yaml
