# The whole install. To remove it and keep your objects, see "Uninstalling" in docs/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crds
  - cluster-wide
