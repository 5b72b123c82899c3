# An upgrade that harms workloads stops at the first node of staging, and never reaches live.
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: staging
  labels:
    stage: staging
spec:
  project: acme-staging
  location: us-east4
  version: "1.34"
  releaseChannel:
    channel: REGULAR
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: staging-apps
spec:
  clusterRef:
    name: staging
  name: apps
  nodeCount: 1
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: staging-batch
spec:
  clusterRef:
    name: staging
  name: batch
  nodeCount: 1
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: live
spec:
  project: acme-prod
  location: us-east4
  version: "1.34"
  releaseChannel:
    channel: REGULAR
  rollout:
    after:
      clusterSelector:
        matchLabels:
          stage: staging
      soak: 24h
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: live-apps
spec:
  clusterRef:
    name: live
  name: apps
  nodeCount: 2
