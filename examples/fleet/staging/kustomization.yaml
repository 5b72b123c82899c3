apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
namePrefix: staging-
labels:
  - pairs: {stage: staging}
patches:
  - target: {kind: GkeCluster}
    patch: |
      - {op: replace, path: /spec/project, value: acme-staging}
      - op: add
        path: /spec/rollout/after
        value:
          clusterSelector: {matchLabels: {stage: dev}}
          soak: 24h
