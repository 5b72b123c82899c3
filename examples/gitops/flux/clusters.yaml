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
  # Never true. On any refused edit Flux would delete and recreate the object, and lose its status.
  force: false
  timeout: 30m
  # Workloads wait only for a control plane that serves: not for an upgrade, a stall or one broken pool.
  # To wait until every object is Ready, replace both of these with `wait: true`.
  healthChecks:
    - {apiVersion: gke-operator.dev/v1alpha1, kind: GkeCluster, name: prod, namespace: platform}
  healthCheckExprs:
    - apiVersion: gke-operator.dev/v1alpha1
      kind: GkeCluster
      # Available is Unknown while the operator cannot reach Google, which does not stop the cluster.
      current: has(status.endpoint) && status.conditions.exists(c, c.type == 'Available' && c.status != 'False')
      failed: >-
        status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
        && !(has(status.endpoint) && status.conditions.exists(c, c.type == 'Available' && c.status != 'False'))
  patches:
    # Has the operator write the ConfigMap that workloads.yaml uses.
    - target: {kind: GkeCluster, name: prod}
      patch: '[{"op": "add", "path": "/spec/connection", "value": {"fluxConfigMap": "prod"}}]'
