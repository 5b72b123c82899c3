# Lets a namespaced install write what spec.connection asks for. Set `namespace` in the overlay that uses this.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - role.yaml
