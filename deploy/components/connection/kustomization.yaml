# Lets a cluster-wide install write what spec.connection asks for. RBAC cannot limit this to the operator's own
# objects: it opens every Secret to a request by name.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - role.yaml
