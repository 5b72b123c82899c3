# The operator for every namespace, without the CRDs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gke-operator
resources:
  - namespace.yaml
  - ../base
  - role.yaml
  - user-roles.yaml
  - deletion-guard.yaml
