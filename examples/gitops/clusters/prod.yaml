# A cluster and its pools share a sync wave, so that they are created by one call and upgraded by one plan.
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: prod
  namespace: platform
spec:
  project: acme-prod
  location: us-east4
  version: "1.35"
  releaseChannel: {channel: REGULAR}
  workloadIdentityConfig: {workloadPool: acme-prod.svc.id.goog}
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: general
  namespace: platform
spec:
  clusterRef: {name: prod}
  autoscaling: {minNodeCount: 1, maxNodeCount: 16}
  config: {machineType: n2-standard-4}
