# Starts at 1.32 and leaves upgrades to GKE. Editing initialClusterVersion later does nothing.
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: staging
spec:
  project: acme-staging
  location: us-east4-a
  # Also "1.32.9", "1.32.9-gke.1072000" or "latest". "-" and "" mean the channel's default.
  initialClusterVersion: "1.32"
  releaseChannel:
    channel: REGULAR
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: staging
spec:
  clusterRef:
    name: staging
  nodeCount: 1
