# A private cluster on a Shared VPC, with Workload Identity. The host project holds the subnetwork and its two ranges.
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: private
spec:
  project: acme-prod
  location: us-east4
  version: "1.35"
  releaseChannel: {channel: REGULAR}
  network: projects/acme-host/global/networks/shared
  subnetwork: projects/acme-host/regions/us-east4/subnetworks/gke
  ipAllocationPolicy:
    useIpAliases: true
    clusterSecondaryRangeName: pods
    servicesSecondaryRangeName: services
  networkConfig:
    datapathProvider: ADVANCED_DATAPATH
    defaultEnablePrivateNodes: true
  controlPlaneEndpointsConfig:
    dnsEndpointConfig: {allowExternalTraffic: true} # guarded by IAM
    ipEndpointsConfig:
      enabled: true
      enablePublicEndpoint: false
      authorizedNetworksConfig:
        enabled: true
        gcpPublicCidrsAccessEnabled: false
        cidrBlocks:
          - {displayName: office, cidrBlock: 10.20.0.0/16}
  workloadIdentityConfig: {workloadPool: acme-prod.svc.id.goog}
  maintenancePolicy:
    window:
      recurringWindow:
        window: {startTime: "2026-01-03T02:00:00Z", endTime: "2026-01-03T10:00:00Z"}
        recurrence: FREQ=WEEKLY;BYDAY=SA,SU
  resourceLabels: {environment: prod}
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: private-general
spec:
  clusterRef: {name: private}
  name: general
  autoscaling: {minNodeCount: 1, maxNodeCount: 8}
  upgradeSettings: {strategy: SURGE, maxSurge: 2, maxUnavailable: 0}
  config:
    machineType: n2-standard-4
    serviceAccount: gke-nodes@acme-prod.iam.gserviceaccount.com
    oauthScopes: ["https://www.googleapis.com/auth/cloud-platform"]
    shieldedInstanceConfig: {enableSecureBoot: true, enableIntegrityMonitoring: true}
    workloadMetadataConfig: {mode: GKE_METADATA}
