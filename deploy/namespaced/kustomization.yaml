# The operator for its own namespace alone, with Roles only. The namespace and the CRDs must exist.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gke-operator
resources:
  - ../base
  - role.yaml
patches:
  - path: own-namespace.yaml
