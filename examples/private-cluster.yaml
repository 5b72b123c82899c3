# A private cluster in a release channel. It names no version, so it and its pools start at the channel's default.
apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: private
spec:
  project: acme-prod
  location: us-east4
  locations: [us-east4-a, us-east4-b, us-east4-c]
  releaseChannel:
    channel: REGULAR
  network: platform
  subnetwork: platform-us-east4
  loggingService: logging.googleapis.com/kubernetes
  monitoringService: monitoring.googleapis.com/kubernetes
  privateClusterConfig:
    enablePrivateNodes: true
    masterIpv4CidrBlock: 172.16.0.0/28
  ipAllocationPolicy:
    useIpAliases: true
    createSubnetwork: false
    clusterSecondaryRangeName: pods
    servicesSecondaryRangeName: services
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: services
spec:
  clusterRef:
    name: private
  nodeCount: 1
  config:
    machineType: n2-standard-4
    localSsdCount: 0
    oauthScopes:
      - https://www.googleapis.com/auth/logging.write
      - https://www.googleapis.com/auth/monitoring
---
apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: workers
spec:
  clusterRef:
    name: private
  nodeCount: 2
  config:
    machineType: n2-highmem-8
    localSsdCount: 0
    oauthScopes:
      - https://www.googleapis.com/auth/cloud-platform
