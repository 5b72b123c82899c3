apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: clusters
  namespace: platform
spec:
  sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  path: ./examples/gitops/clusters
  interval: 10m
  prune: true
  # Never true. On any refused edit Flux would delete and recreate the object, and with
  # `deletionPolicy: Delete` that deletes the cluster in GKE.
  force: false
  wait: true
  timeout: 30m
  # Lets workloads deploy while an upgrade runs or waits for its window. Remove this to wait for Ready.
  healthCheckExprs:
    - apiVersion: gke-operator.dev/v1alpha1
      kind: GkeCluster
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Available' && c.status == 'True')
    - apiVersion: gke-operator.dev/v1alpha1
      kind: GkeNodePool
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Available' && c.status == 'True')
  patches:
    # Has the operator write the ConfigMap that workloads.yaml uses.
    - target: {kind: GkeCluster, name: prod}
      patch: '[{"op": "add", "path": "/spec/connection", "value": {"fluxConfigMap": "prod"}}]'
