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
  # Add this only when the pool is to go: with it, whatever deletes the object deletes the pool.
  annotations:
    gke-operator.dev/confirm-deletion: "true"
spec:
  clusterRef:
    name: prod
  nodeCount: 2
  deletionPolicy: Delete
