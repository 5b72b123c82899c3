# An autoscaled pool needs no count. It starts at its minimum, and its size is the autoscaler's from then on.
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: elastic
spec:
  project: acme-prod
  location: us-east4-a
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: elastic
spec:
  clusterRef:
    name: elastic
  autoscaling:
    minNodeCount: 1
    maxNodeCount: 16
