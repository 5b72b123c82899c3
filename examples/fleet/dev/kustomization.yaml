apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
namePrefix: dev-
labels:
  - pairs: {stage: dev}
patches:
  - target: {kind: GkeCluster}
    patch: |
      - {op: replace, path: /spec/project, value: acme-dev}
