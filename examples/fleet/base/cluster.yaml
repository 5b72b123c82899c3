apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: main
spec:
  project: set-by-each-stage
  location: us-east4
  releaseChannel: {channel: REGULAR}
  version: upgrade-target
  maintenancePolicy:
    window:
      recurringWindow:
        window: {startTime: "2026-01-05T08:00:00Z", endTime: "2026-01-05T14:00:00Z"}
        recurrence: FREQ=WEEKLY;BYDAY=MO,TU,WE,TH
  rollout:
    autoUpgrades: Gated
    undeclaredPools: Follow
    verify: {onFailure: Rollback}
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: general
spec:
  clusterRef: {name: main}
  # The name in GKE, which takes no prefix.
  name: general
  autoscaling: {minNodeCount: 1, maxNodeCount: 5}
  config: {machineType: e2-standard-4}
  nodeDrainConfig: {respectPdbDuringNodePoolDeletion: true}
