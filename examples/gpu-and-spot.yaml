# GPU and Spot pools that scale from zero. They are created after the cluster, so that a stockout cannot fail it.
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: batch
spec:
  project: acme-prod
  location: us-east4
  releaseChannel: {channel: REGULAR}
  autoscaling: {autoscalingProfile: OPTIMIZE_UTILIZATION}
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: system
spec:
  clusterRef: {name: batch}
  nodeCount: 1
  config: {machineType: e2-standard-4}
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: gpu
spec:
  clusterRef: {name: batch}
  rolloutOrder: 1
  locations: [us-east4-a, us-east4-c] # only some zones have a given GPU
  autoscaling: {totalMinNodeCount: 0, totalMaxNodeCount: 4, locationPolicy: ANY}
  # Rolls without asking for a spare GPU.
  upgradeSettings: {strategy: SURGE, maxSurge: 0, maxUnavailable: 1}
  config:
    machineType: g2-standard-8
    gcfsConfig: {enabled: true}
    accelerators:
      - acceleratorType: nvidia-l4
        acceleratorCount: 1
        gpuDriverInstallationConfig: {gpuDriverVersion: LATEST}
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: spot
spec:
  clusterRef: {name: batch}
  replacement: CreateBeforeDelete
  autoscaling: {minNodeCount: 0, maxNodeCount: 20}
  config:
    machineType: n2-standard-8
    spot: true
    labels: {workload: batch}
    taints:
      - {key: workload, value: batch, effect: NO_SCHEDULE}
