# An Autopilot cluster. GKE runs its nodes, so it has no GkeNodePools.
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: autopilot
spec:
  project: acme-prod
  location: us-east4
  autopilot: {enabled: true}
  releaseChannel: {channel: REGULAR}
  costManagementConfig: {enabled: true}
  maintenancePolicy:
    window:
      dailyMaintenanceWindow: {startTime: "03:00"}
