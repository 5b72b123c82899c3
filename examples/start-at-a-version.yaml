# Starts at 1.35 and leaves upgrades to GKE. Editing initialClusterVersion later does nothing.
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: staging
spec:
  project: acme-staging
  location: us-east4-a
  # Also "1.35.8", "1.35.8-gke.1439001" or "latest". "-" and "" mean the channel's default.
  initialClusterVersion: "1.35"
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
