# Adopts a cluster whose nodes were left behind. A pool that names no version follows the control plane:
# each is upgraded in place, in one roll however far behind it is, and again whenever the control plane moves.
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: legacy
spec:
  project: acme-prod
  location: us-east4
  adopt: true
  version: "1.34"
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: default-pool
spec:
  clusterRef:
    name: legacy
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: databases
spec:
  clusterRef:
    name: legacy
  # After default-pool, whose order is 0.
  rolloutOrder: 1
