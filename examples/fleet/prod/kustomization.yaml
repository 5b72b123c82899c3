apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
namePrefix: prod-
labels:
  - pairs: {stage: prod}
patches:
  - target: {kind: GkeCluster}
    patch: |
      - {op: replace, path: /spec/project, value: acme-prod}
      - op: add
        path: /spec/rollout/after
        value:
          clusterSelector: {matchLabels: {stage: staging}}
          soak: 72h
          maxConcurrent: 3
