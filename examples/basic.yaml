# A regional cluster with two pools. Raise spec.version, and the control plane and both pools converge on it.
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: prod
spec:
  project: acme-prod
  location: us-east4
  version: "1.34"
  releaseChannel:
    channel: REGULAR
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: system
spec:
  clusterRef:
    name: prod
  nodeCount: 1
  config:
    machineType: e2-standard-2
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: web
spec:
  clusterRef:
    name: prod
  autoscaling:
    minNodeCount: 1
    maxNodeCount: 16
  config:
    machineType: n2-standard-4
