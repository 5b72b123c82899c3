# A pool that is deleted in GKE along with its object.
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: prod
spec:
  project: acme-prod
  location: us-east4
  releaseChannel:
    channel: REGULAR
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: seasonal
spec:
  clusterRef:
    name: prod
  nodeCount: 2
  deletionPolicy: Delete
  # Without this, GKE ignores disruption budgets when it deletes the pool.
  nodeDrainConfig:
    respectPdbDuringNodePoolDeletion: true
