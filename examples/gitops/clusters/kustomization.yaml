# What both Flux and Argo CD sync.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - prod.yaml
