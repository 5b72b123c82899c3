# One edit hands a cluster's upgrades over to a release channel. It updates the channel and upgrades nothing.
# Before the edit, the spec had:
#   version: "1.35"
#   releaseChannel: {channel: UNSPECIFIED}
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: enrolled
spec:
  project: acme-prod
  location: us-east4
  releaseChannel:
    channel: REGULAR
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: general
spec:
  clusterRef:
    name: enrolled
  nodeCount: 1
