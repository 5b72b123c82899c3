# Node auto-provisioning: GKE makes and removes pools to fit pending pods, within these limits.
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: elastic
spec:
  project: acme-prod
  location: us-east4
  version: "1.35"
  releaseChannel: {channel: REGULAR}
  # GKE's pools have no GkeNodePool. This keeps them at the control plane's version all the same.
  rollout: {undeclaredPools: Follow}
  autoscaling:
    enableNodeAutoprovisioning: true
    resourceLimits:
      - {resourceType: cpu, minimum: 0, maximum: 256}
      - {resourceType: memory, minimum: 0, maximum: 1024}
    autoprovisioningNodePoolDefaults:
      serviceAccount: gke-nodes@acme-prod.iam.gserviceaccount.com
      oauthScopes: ["https://www.googleapis.com/auth/cloud-platform"]
      diskSizeGb: 100
      management: {autoRepair: true, autoUpgrade: true}
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: elastic-system
spec:
  clusterRef: {name: elastic}
  name: system
  nodeCount: 1
  config: {machineType: e2-standard-4}
