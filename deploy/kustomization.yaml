# The whole install. Remove it by way of cluster-wide/, which leaves the CRDs and so your objects.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crds
  - cluster-wide
