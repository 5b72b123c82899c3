apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false,ServerSideApply=true
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: gkeclusters.gke-operator.dev
spec:
  group: gke-operator.dev
  names:
    categories:
    - gke
    kind: GkeCluster
    plural: gkeclusters
    shortNames:
    - gkec
    singular: gkecluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.channel
      name: Channel
      type: string
    - jsonPath: .status.controlPlaneVersion
      name: Control plane
      type: string
    - jsonPath: .status.oldestNodeVersion
      name: Oldest node
      type: string
    - jsonPath: .status.readyPools
      name: Pools
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.project
      name: Project
      priority: 1
      type: string
    - jsonPath: .spec.location
      name: Location
      priority: 1
      type: string
    - jsonPath: .status.targetVersion
      name: Target
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A GKE cluster, whose nodes are kept at its control plane's version.
        properties:
          spec:
            description: >-
              Fields of the operator's own, and any settable field of GKE's Cluster under its
              REST name. What is unset is unmanaged.
            properties:
              addonsConfig:
                description: >-
                  Optional components that GKE runs for you. Most take `enabled`; five older ones
                  take `disabled`. What a change does depends on the field.
                properties:
                  agentSandboxConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  cloudRunConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      disabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                      loadBalancerType:
                        description: Updates in place; may restart the control plane.
                        enum:
                        - LOAD_BALANCER_TYPE_UNSPECIFIED
                        - LOAD_BALANCER_TYPE_EXTERNAL
                        - LOAD_BALANCER_TYPE_INTERNAL
                        type: string
                    type: object
                  configConnectorConfig:
                    description: Runs Config Connector. Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  dnsCacheConfig:
                    description: Runs a DNS cache on every node. Rolls nodes.
                    properties:
                      enabled:
                        description: Rolls nodes.
                        type: boolean
                    type: object
                  gcePersistentDiskCsiDriverConfig:
                    description: >-
                      Lets pods use persistent disks through CSI. Updates in place; may restart the
                      control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  gcpFilestoreCsiDriverConfig:
                    description: >-
                      Lets pods mount Filestore shares. Updates in place; may restart the control
                      plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  gcsFuseCsiDriverConfig:
                    description: >-
                      Lets pods mount Cloud Storage buckets. Updates in place; may restart the
                      control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  gkeBackupAgentConfig:
                    description: >-
                      Runs the agent of Backup for GKE. Updates in place; may restart the control
                      plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  highScaleCheckpointingConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  horizontalPodAutoscaling:
                    description: >-
                      Serves HorizontalPodAutoscalers; on unless disabled. Updates in place; may
                      restart the control plane.
                    properties:
                      disabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  httpLoadBalancing:
                    description: >-
                      Turns Ingresses into Google load balancers; on unless disabled. Updates in
                      place; may restart the control plane.
                    properties:
                      disabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  kubernetesDashboard:
                    description: Deprecated in GKE. Updates in place; may restart the control plane.
                    properties:
                      disabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  lustreCsiDriverConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      disableMultiNic:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                      enableLegacyLustrePort:
                        description: Deprecated in GKE. Updates in place; may restart the control plane.
                        type: boolean
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  networkPolicyConfig:
                    description: >-
                      The control plane's half of Calico; `networkPolicy` is the nodes' half. Rolls
                      nodes.
                    properties:
                      disabled:
                        description: Rolls nodes.
                        type: boolean
                    type: object
                  nodeReadinessConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  parallelstoreCsiDriverConfig:
                    description: Deprecated in GKE. Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  podSnapshotConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  rayOperatorConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                      rayClusterLoggingConfig:
                        description: Updates in place; may restart the control plane.
                        properties:
                          enabled:
                            description: Updates in place; may restart the control plane.
                            type: boolean
                        type: object
                      rayClusterMonitoringConfig:
                        description: Updates in place; may restart the control plane.
                        properties:
                          enabled:
                            description: Updates in place; may restart the control plane.
                            type: boolean
                        type: object
                    type: object
                  sliceControllerConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  slurmOperatorConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  statefulHaConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  wizSensorConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      apiKeySecretUri:
                        description: Updates in place; may restart the control plane.
                        type: string
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                      proxySecretUri:
                        description: Updates in place; may restart the control plane.
                        type: string
                      registrySecretUri:
                        description: Updates in place; may restart the control plane.
                        type: string
                    type: object
                type: object
              adopt:
                description: Manage an existing cluster that has no owner, and never create one.
                type: boolean
              alphaClusterFeatureGates:
                description: >-
                  Feature gates of an alpha cluster, each written `Name=true` or `Name=false`.
                  Fixed at creation.
                items:
                  type: string
                type: array
              anonymousAuthenticationConfig:
                description: >-
                  How much of the API server answers callers with no credentials. Updates in
                  place; may restart the control plane.
                properties:
                  mode:
                    description: Updates in place; may restart the control plane.
                    enum:
                    - MODE_UNSPECIFIED
                    - ENABLED
                    - LIMITED
                    type: string
                type: object
              authenticatorGroupsConfig:
                description: Lets RBAC name Google groups. Updates in place; may restart the control plane.
                properties:
                  enabled:
                    description: Updates in place; may restart the control plane.
                    type: boolean
                  securityGroup:
                    description: >-
                      The group that contains all groups used in RBAC. Updates in place; may restart
                      the control plane.
                    type: string
                type: object
              autopilot:
                description: Autopilot mode, and its policies. What a change does depends on the field.
                properties:
                  clusterPolicyConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      noStandardNodePools:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                      noSystemImpersonation:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                      noSystemMutation:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                      noUnsafeWebhooks:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  enabled:
                    description: >-
                      GKE runs the nodes. Such a cluster is regional and takes no GkeNodePools. Fixed
                      at creation.
                    type: boolean
                  privilegedAdmissionConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      allowlistPaths:
                        description: Updates in place; may restart the control plane.
                        items:
                          type: string
                        type: array
                    type: object
                  workloadPolicyConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      allowNetAdmin:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                      autopilotCompatibilityAuditingEnabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                type: object
              autoscaling:
                description: >-
                  Cluster-wide autoscaling. A pool's own bounds go on its GkeNodePool. Updates in
                  place; may restart the control plane.
                properties:
                  autopilotGeneralProfile:
                    description: Updates in place; may restart the control plane.
                    enum:
                    - AUTOPILOT_GENERAL_PROFILE_UNSPECIFIED
                    - NO_PERFORMANCE
                    - NONE
                    type: string
                  autoprovisioningLocations:
                    description: Updates in place; may restart the control plane.
                    items:
                      type: string
                    type: array
                  autoprovisioningNodePoolDefaults:
                    description: >-
                      Settings for the pools that GKE makes by itself. Updates in place; may restart
                      the control plane.
                    properties:
                      bootDiskKmsKey:
                        description: Updates in place; may restart the control plane.
                        type: string
                      diskSizeGb:
                        description: Updates in place; may restart the control plane.
                        format: int32
                        type: integer
                      diskType:
                        description: Updates in place; may restart the control plane.
                        type: string
                      imageType:
                        description: Updates in place; may restart the control plane.
                        type: string
                      insecureKubeletReadonlyPortEnabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                      management:
                        description: Updates in place; may restart the control plane.
                        properties:
                          autoRepair:
                            description: Updates in place; may restart the control plane.
                            type: boolean
                          autoUpgrade:
                            description: Updates in place; may restart the control plane.
                            type: boolean
                        type: object
                      minCpuPlatform:
                        description: Deprecated in GKE. Updates in place; may restart the control plane.
                        type: string
                      oauthScopes:
                        description: Updates in place; may restart the control plane.
                        items:
                          type: string
                        type: array
                      serviceAccount:
                        description: Updates in place; may restart the control plane.
                        type: string
                      shieldedInstanceConfig:
                        description: Updates in place; may restart the control plane.
                        properties:
                          enableIntegrityMonitoring:
                            description: Updates in place; may restart the control plane.
                            type: boolean
                          enableSecureBoot:
                            description: Updates in place; may restart the control plane.
                            type: boolean
                        type: object
                      upgradeSettings:
                        description: Updates in place; may restart the control plane.
                        properties:
                          blueGreenSettings:
                            description: Updates in place; may restart the control plane.
                            properties:
                              autoscaledRolloutPolicy:
                                description: Updates in place; may restart the control plane.
                                properties:
                                  waitForDrainDuration:
                                    description: Updates in place; may restart the control plane.
                                    pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                                    type: string
                                type: object
                              nodePoolSoakDuration:
                                description: Updates in place; may restart the control plane.
                                pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                                type: string
                              standardRolloutPolicy:
                                description: Updates in place; may restart the control plane.
                                properties:
                                  batchNodeCount:
                                    description: Updates in place; may restart the control plane.
                                    format: int32
                                    type: integer
                                  batchPercentage:
                                    description: Updates in place; may restart the control plane.
                                    type: number
                                  batchSoakDuration:
                                    description: Updates in place; may restart the control plane.
                                    pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                                    type: string
                                type: object
                            type: object
                          maxSurge:
                            description: Updates in place; may restart the control plane.
                            format: int32
                            type: integer
                          maxUnavailable:
                            description: Updates in place; may restart the control plane.
                            format: int32
                            type: integer
                          strategy:
                            description: Updates in place; may restart the control plane.
                            enum:
                            - NODE_POOL_UPDATE_STRATEGY_UNSPECIFIED
                            - BLUE_GREEN
                            - SURGE
                            - SHORT_LIVED
                            type: string
                        type: object
                    type: object
                  autoprovisioningRestrictionConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      authorizedServiceAccounts:
                        description: Updates in place; may restart the control plane.
                        items:
                          type: string
                        type: array
                      serviceAccountPermissionCheck:
                        description: Updates in place; may restart the control plane.
                        enum:
                        - PERMISSION_CHECK_MODE_UNSPECIFIED
                        - DISABLED
                        - ENABLED
                        type: string
                    type: object
                  autoscalingProfile:
                    description: >-
                      How eagerly idle nodes are removed. Updates in place; may restart the control
                      plane.
                    enum:
                    - PROFILE_UNSPECIFIED
                    - OPTIMIZE_UTILIZATION
                    - BALANCED
                    type: string
                  defaultComputeClassConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  enableNodeAutoprovisioning:
                    description: >-
                      GKE makes and removes pools to fit pending pods. Updates in place; may restart
                      the control plane.
                    type: boolean
                  resourceLimits:
                    description: >-
                      Bounds on the cluster's total of `cpu`, `memory` (GB) and each accelerator
                      type. Updates in place; may restart the control plane.
                    items:
                      properties:
                        maximum:
                          description: Updates in place; may restart the control plane.
                          pattern: ^-?[0-9]+$
                          x-kubernetes-int-or-string: true
                        minimum:
                          description: Updates in place; may restart the control plane.
                          pattern: ^-?[0-9]+$
                          x-kubernetes-int-or-string: true
                        resourceType:
                          description: Updates in place; may restart the control plane.
                          type: string
                      type: object
                    type: array
                type: object
              binaryAuthorization:
                description: >-
                  Checks images against the project's Binary Authorization policy. Updates in
                  place; may restart the control plane.
                properties:
                  enabled:
                    description: Deprecated in GKE. Updates in place; may restart the control plane.
                    type: boolean
                  evaluationMode:
                    description: Updates in place; may restart the control plane.
                    enum:
                    - EVALUATION_MODE_UNSPECIFIED
                    - DISABLED
                    - PROJECT_SINGLETON_POLICY_ENFORCE
                    type: string
                type: object
              clusterIpv4Cidr:
                description: The pods' address block. Prefer `ipAllocationPolicy`. Fixed at creation.
                type: string
              compliancePostureConfig:
                description: >-
                  Audits of the cluster against compliance standards. Deprecated in GKE. Updates
                  in place.
                properties:
                  complianceStandards:
                    description: Updates in place.
                    items:
                      properties:
                        standard:
                          description: Updates in place.
                          type: string
                      type: object
                    type: array
                  mode:
                    description: Updates in place.
                    enum:
                    - MODE_UNSPECIFIED
                    - DISABLED
                    - ENABLED
                    type: string
                type: object
              confidentialNodes:
                description: Encrypts the memory of every node. Fixed at creation.
                properties:
                  confidentialInstanceType:
                    description: Fixed at creation.
                    enum:
                    - CONFIDENTIAL_INSTANCE_TYPE_UNSPECIFIED
                    - SEV
                    - SEV_SNP
                    - TDX
                    type: string
                  enabled:
                    description: Fixed at creation.
                    type: boolean
                type: object
              connection:
                description: >-
                  Objects to write through which other tools reach the cluster. None of them
                  holds a key.
                properties:
                  argoCD:
                    description: >-
                      Registers the cluster with Argo CD, in the namespace that the operator's
                      --argocd-namespace names.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for that Secret.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels for the cluster's Secret, which ApplicationSets select by.
                        type: object
                      project:
                        description: "The one Argo CD project that may deploy to the cluster. Unset: any that allows the destination."
                        type: string
                    type: object
                  endpoint:
                    description: >-
                      Which of the cluster's endpoints these objects name, and rollout.verify and
                      rollout.preflight read.
                    enum:
                    - DNS
                    - PublicIP
                    - PrivateIP
                    type: string
                  fluxConfigMap:
                    description: >-
                      The name of a ConfigMap, in this namespace, for Flux's
                      spec.kubeConfig.configMapRef.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: must be the name of a Kubernetes object
                      rule: self.matches(r'^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                  kubeconfigSecret:
                    description: >-
                      The name of a Secret, in this namespace, with a kubeconfig that signs in
                      through gke-gcloud-auth-plugin.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: must be the name of a Kubernetes object
                      rule: self.matches(r'^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                type: object
              controlPlaneEgress:
                description: >-
                  The route that the control plane's outbound traffic takes. Updates in place;
                  may restart the control plane.
                properties:
                  mode:
                    description: Updates in place; may restart the control plane.
                    enum:
                    - MODE_UNSPECIFIED
                    - VIA_CONTROL_PLANE
                    - NONE
                    type: string
                type: object
              controlPlaneEndpointsConfig:
                description: >-
                  The addresses at which the API server answers, and to whom. What a change does
                  depends on the field.
                properties:
                  dnsEndpointConfig:
                    description: Updates in place.
                    properties:
                      allowExternalTraffic:
                        description: Opens the DNS endpoint, which IAM guards. Updates in place.
                        type: boolean
                      enableK8sCertsViaDns:
                        description: Updates in place.
                        type: boolean
                      enableK8sTokensViaDns:
                        description: Updates in place.
                        type: boolean
                    type: object
                  ipEndpointsConfig:
                    description: What a change does depends on the field.
                    properties:
                      authorizedNetworksConfig:
                        description: The address blocks that may reach the IP endpoints. Updates in place.
                        properties:
                          cidrBlocks:
                            description: Updates in place.
                            items:
                              properties:
                                cidrBlock:
                                  description: Updates in place.
                                  type: string
                                displayName:
                                  description: Updates in place.
                                  type: string
                              type: object
                            type: array
                          enabled:
                            description: Updates in place.
                            type: boolean
                          gcpPublicCidrsAccessEnabled:
                            description: Updates in place.
                            type: boolean
                          privateEndpointEnforcementEnabled:
                            description: Updates in place.
                            type: boolean
                        type: object
                      enablePublicEndpoint:
                        description: Gives the API server a public address. Updates in place.
                        type: boolean
                      enabled:
                        description: Updates in place.
                        type: boolean
                      globalAccess:
                        description: Opens the private address to other regions. Updates in place.
                        type: boolean
                      privateEndpointSubnetwork:
                        description: Fixed at creation.
                        type: string
                    type: object
                type: object
              costManagementConfig:
                description: Splits the bill by namespace and label. Updates in place.
                properties:
                  enabled:
                    description: Updates in place.
                    type: boolean
                type: object
              databaseEncryption:
                description: >-
                  Encrypts Secrets in etcd with a Cloud KMS key of yours. Updates in place; may
                  restart the control plane.
                properties:
                  keyName:
                    description: Updates in place; may restart the control plane.
                    type: string
                  state:
                    description: Updates in place; may restart the control plane.
                    enum:
                    - UNKNOWN
                    - ENCRYPTED
                    - DECRYPTED
                    - ALL_OBJECTS_ENCRYPTION_ENABLED
                    type: string
                type: object
              defaultMaxPodsConstraint:
                description: Pods a node, for pools that name no limit. Fixed at creation.
                properties:
                  maxPodsPerNode:
                    description: Fixed at creation.
                    pattern: ^-?[0-9]+$
                    x-kubernetes-int-or-string: true
                type: object
              deletionPolicy:
                description: "What deleting this object does to the cluster and all its pools. Delete also needs the annotation gke-operator.dev/confirm-deletion: \"true\". Default: Orphan."
                enum:
                - Orphan
                - Delete
                type: string
              description:
                description: Free text shown with the cluster. Fixed at creation.
                type: string
              enableK8sBetaApis:
                description: >-
                  Kubernetes beta APIs to serve. GKE cannot take one away again. Updates in
                  place; may restart the control plane.
                properties:
                  enabledApis:
                    description: Updates in place; may restart the control plane.
                    items:
                      type: string
                    type: array
                type: object
              enableKubernetesAlpha:
                description: Makes a short-lived alpha cluster, which cannot be upgraded. Fixed at creation.
                type: boolean
              enableTpu:
                description: The old way to attach Cloud TPUs. Deprecated in GKE. Fixed at creation.
                type: boolean
              enterpriseConfig:
                description: The GKE tier. Deprecated in GKE. Updates in place.
                properties:
                  desiredTier:
                    description: Updates in place.
                    enum:
                    - CLUSTER_TIER_UNSPECIFIED
                    - STANDARD
                    - ENTERPRISE
                    type: string
                type: object
              fleet:
                description: The fleet that the cluster belongs to. Updates in place.
                properties:
                  membershipType:
                    description: Updates in place.
                    enum:
                    - MEMBERSHIP_TYPE_UNSPECIFIED
                    - LIGHTWEIGHT
                    type: string
                  project:
                    description: The fleet's host project; "" leaves the fleet. Updates in place.
                    type: string
                type: object
              gkeAutoUpgradeConfig:
                description: How soon GKE's own patch upgrades arrive. Updates in place.
                properties:
                  patchMode:
                    description: Updates in place.
                    enum:
                    - PATCH_MODE_UNSPECIFIED
                    - ACCELERATED
                    type: string
                type: object
              identityServiceConfig:
                description: >-
                  Lets people sign in through an outside OIDC provider. Updates in place; may
                  restart the control plane.
                properties:
                  enabled:
                    description: Updates in place; may restart the control plane.
                    type: boolean
                type: object
              initialClusterVersion:
                description: Like version, but used only at creation, where the higher of the two wins.
                maxLength: 64
                type: string
                x-kubernetes-validations:
                - message: >-
                    must be a version such as "1.33", "1.33.5", "1.33.5-gke.1201000" or "latest",
                    in quotes
                  rule: >-
                    self.matches(r'^(|-|latest|v?[0-9]{1,9}\.[0-9]{1,9}(\.[0-9]{1,9}(-gke\.[0-9]{1,9})?)?)$')
              ipAllocationPolicy:
                description: >-
                  Where pods and Services get their addresses. What a change does depends on the
                  field.
                properties:
                  additionalIpRangesConfigs:
                    description: >-
                      More subnetworks for pools to use. Added once the cluster exists. Updates in
                      place.
                    items:
                      properties:
                        podIpv4RangeNames:
                          description: Updates in place.
                          items:
                            type: string
                          type: array
                        status:
                          description: Updates in place.
                          enum:
                          - STATUS_UNSPECIFIED
                          - ACTIVE
                          - DRAINING
                          type: string
                        subnetwork:
                          description: Updates in place.
                          type: string
                      type: object
                    type: array
                  additionalPodRangesConfig:
                    description: More secondary ranges for pods. Added once the cluster exists. Updates in place.
                    properties:
                      podRangeNames:
                        description: Updates in place.
                        items:
                          type: string
                        type: array
                    type: object
                  autoIpamConfig:
                    description: Updates in place.
                    properties:
                      enabled:
                        description: Updates in place.
                        type: boolean
                    type: object
                  clusterIpv4Cidr:
                    description: Deprecated in GKE. Fixed at creation.
                    type: string
                  clusterIpv4CidrBlock:
                    description: A block for pods, or a size such as `/14` for GKE to place. Fixed at creation.
                    type: string
                  clusterSecondaryRangeName:
                    description: An existing secondary range for pods. Fixed at creation.
                    type: string
                  createSubnetwork:
                    description: "Fixed: sent at creation and not compared afterwards."
                    type: boolean
                  ipv6AccessType:
                    description: Fixed at creation.
                    enum:
                    - IPV6_ACCESS_TYPE_UNSPECIFIED
                    - INTERNAL
                    - EXTERNAL
                    type: string
                  networkTierConfig:
                    description: Updates in place.
                    properties:
                      networkTier:
                        description: Updates in place.
                        enum:
                        - NETWORK_TIER_UNSPECIFIED
                        - NETWORK_TIER_DEFAULT
                        - NETWORK_TIER_PREMIUM
                        - NETWORK_TIER_STANDARD
                        type: string
                    type: object
                  nodeIpv4Cidr:
                    description: "Deprecated in GKE. Fixed: sent at creation and not compared afterwards."
                    type: string
                  nodeIpv4CidrBlock:
                    description: "Fixed: sent at creation and not compared afterwards."
                    type: string
                  podCidrOverprovisionConfig:
                    description: Fixed at creation.
                    properties:
                      disable:
                        description: Fixed at creation.
                        type: boolean
                    type: object
                  servicesIpv4Cidr:
                    description: Deprecated in GKE. Fixed at creation.
                    type: string
                  servicesIpv4CidrBlock:
                    description: Fixed at creation.
                    type: string
                  servicesSecondaryRangeName:
                    description: An existing secondary range for Services. Fixed at creation.
                    type: string
                  stackType:
                    description: IPv4 alone, or dual stack. Rolls nodes.
                    enum:
                    - STACK_TYPE_UNSPECIFIED
                    - IPV4
                    - IPV4_IPV6
                    type: string
                  subnetworkName:
                    description: "Fixed: sent at creation and not compared afterwards."
                    type: string
                  tpuIpv4CidrBlock:
                    description: Deprecated in GKE. Fixed at creation.
                    type: string
                  useIpAliases:
                    description: Makes the cluster VPC-native. False leaves the choice to GKE. Fixed at creation.
                    type: boolean
                  useRoutes:
                    description: Fixed at creation.
                    type: boolean
                type: object
              legacyAbac:
                description: >-
                  Broad permissions from before RBAC. Best left off. Updates in place; may
                  restart the control plane.
                properties:
                  enabled:
                    description: Updates in place; may restart the control plane.
                    type: boolean
                type: object
              location:
                description: A region or a zone. Immutable.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: must be a region or a zone, such as us-east4 or us-east4-a
                  rule: self.matches(r'^[a-z][a-z0-9]*(-[a-z0-9]+)+$')
                - message: location is immutable
                  rule: self == oldSelf
              locations:
                description: >-
                  The zones that nodes run in. A change rewrites every pool's zones, so it stalls
                  while any pool has its own. Rolls nodes.
                items:
                  type: string
                type: array
              loggingConfig:
                description: >-
                  Which components send logs to Cloud Logging. Updates in place; may restart the
                  control plane.
                properties:
                  componentConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enableComponents:
                        description: Updates in place; may restart the control plane.
                        items:
                          enum:
                          - COMPONENT_UNSPECIFIED
                          - SYSTEM_COMPONENTS
                          - WORKLOADS
                          - APISERVER
                          - SCHEDULER
                          - CONTROLLER_MANAGER
                          - KCP_SSHD
                          - KCP_CONNECTION
                          - KCP_HPA
                          - KCP_VPA
                          type: string
                        type: array
                    type: object
                type: object
              loggingService:
                description: >-
                  The older switch for logging. Prefer `loggingConfig`. Updates in place; may
                  restart the control plane.
                type: string
              maintenancePolicy:
                description: When GKE, and this operator, may disturb the cluster. Updates in place.
                properties:
                  disruptionBudget:
                    description: Updates in place.
                    properties:
                      minorVersionDisruptionInterval:
                        description: Updates in place.
                        pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                        type: string
                      patchVersionDisruptionInterval:
                        description: Updates in place.
                        pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                        type: string
                    type: object
                  window:
                    description: Updates in place.
                    properties:
                      dailyMaintenanceWindow:
                        description: Four hours a day, from `startTime` (HH:MM, UTC). Updates in place.
                        properties:
                          startTime:
                            description: Updates in place.
                            type: string
                        type: object
                        x-kubernetes-map-type: atomic
                      maintenanceExclusions:
                        additionalProperties:
                          properties:
                            endTime:
                              description: Updates in place.
                              format: date-time
                              type: string
                            maintenanceExclusionOptions:
                              description: Updates in place.
                              properties:
                                endTimeBehavior:
                                  description: Updates in place.
                                  enum:
                                  - END_TIME_BEHAVIOR_UNSPECIFIED
                                  - UNTIL_END_OF_SUPPORT
                                  type: string
                                scope:
                                  description: Updates in place.
                                  enum:
                                  - NO_UPGRADES
                                  - NO_MINOR_UPGRADES
                                  - NO_MINOR_OR_NODE_UPGRADES
                                  type: string
                              type: object
                            startTime:
                              description: Updates in place.
                              format: date-time
                              type: string
                          type: object
                        description: Freezes by name, each with a start, an end and a scope. Updates in place.
                        type: object
                        x-kubernetes-map-type: atomic
                      recurringMaintenanceWindow:
                        description: A time of day, a length and an RRULE. Updates in place.
                        properties:
                          delayUntil:
                            description: Updates in place.
                            properties:
                              day:
                                description: Updates in place.
                                format: int32
                                type: integer
                              month:
                                description: Updates in place.
                                format: int32
                                type: integer
                              year:
                                description: Updates in place.
                                format: int32
                                type: integer
                            type: object
                          recurrence:
                            description: Updates in place.
                            type: string
                          windowDuration:
                            description: Updates in place.
                            pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                            type: string
                          windowStartTime:
                            description: Updates in place.
                            properties:
                              hours:
                                description: Updates in place.
                                format: int32
                                type: integer
                              minutes:
                                description: Updates in place.
                                format: int32
                                type: integer
                              nanos:
                                description: Updates in place.
                                format: int32
                                type: integer
                              seconds:
                                description: Updates in place.
                                format: int32
                                type: integer
                            type: object
                        type: object
                        x-kubernetes-map-type: atomic
                      recurringWindow:
                        description: A first window and an RRULE that repeats it. Updates in place.
                        properties:
                          recurrence:
                            description: Updates in place.
                            type: string
                          window:
                            description: Updates in place.
                            properties:
                              endTime:
                                description: Updates in place.
                                format: date-time
                                type: string
                              startTime:
                                description: Updates in place.
                                format: date-time
                                type: string
                            type: object
                        type: object
                        x-kubernetes-map-type: atomic
                    type: object
                type: object
              managedMachineLearningDiagnosticsConfig:
                description: >-
                  Diagnostics for machine learning workloads. Updates in place; may restart the
                  control plane.
                properties:
                  enabled:
                    description: Updates in place; may restart the control plane.
                    type: boolean
                type: object
              managedOpentelemetryConfig:
                description: >-
                  An OpenTelemetry collector that GKE runs. Updates in place; may restart the
                  control plane.
                properties:
                  scope:
                    description: Updates in place; may restart the control plane.
                    enum:
                    - SCOPE_UNSPECIFIED
                    - NONE
                    - COLLECTION_AND_INSTRUMENTATION_COMPONENTS
                    type: string
                type: object
              masterAuth:
                description: "Whether GKE issues a client certificate. Fixed: sent at creation and not compared afterwards."
                properties:
                  clientCertificateConfig:
                    description: "Fixed: sent at creation and not compared afterwards."
                    properties:
                      issueClientCertificate:
                        description: "Fixed: sent at creation and not compared afterwards."
                        type: boolean
                    type: object
                type: object
              masterAuthorizedNetworksConfig:
                description: >-
                  The older name of
                  `controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig`. Deprecated in GKE. Updates in place.
                properties:
                  cidrBlocks:
                    description: Updates in place.
                    items:
                      properties:
                        cidrBlock:
                          description: Updates in place.
                          type: string
                        displayName:
                          description: Updates in place.
                          type: string
                      type: object
                    type: array
                  enabled:
                    description: Updates in place.
                    type: boolean
                  gcpPublicCidrsAccessEnabled:
                    description: Updates in place.
                    type: boolean
                  privateEndpointEnforcementEnabled:
                    description: Updates in place.
                    type: boolean
                type: object
              meshCertificates:
                description: >-
                  Issues workload certificates for mutual TLS. Updates in place; may restart the
                  control plane.
                properties:
                  enableCertificates:
                    description: Updates in place; may restart the control plane.
                    type: boolean
                type: object
              monitoringConfig:
                description: >-
                  Which metrics go to Cloud Monitoring. Updates in place; may restart the control
                  plane.
                properties:
                  advancedDatapathObservabilityConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enableMetrics:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                      enableRelay:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                      relayMode:
                        description: Updates in place; may restart the control plane.
                        enum:
                        - RELAY_MODE_UNSPECIFIED
                        - DISABLED
                        - INTERNAL_VPC_LB
                        - EXTERNAL_LB
                        type: string
                    type: object
                  componentConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enableComponents:
                        description: Updates in place; may restart the control plane.
                        items:
                          enum:
                          - COMPONENT_UNSPECIFIED
                          - SYSTEM_COMPONENTS
                          - APISERVER
                          - SCHEDULER
                          - CONTROLLER_MANAGER
                          - STORAGE
                          - HPA
                          - POD
                          - DAEMONSET
                          - DEPLOYMENT
                          - STATEFULSET
                          - CADVISOR
                          - KUBELET
                          - DCGM
                          - JOBSET
                          type: string
                        type: array
                    type: object
                  managedPrometheusConfig:
                    description: >-
                      Runs Google's Prometheus collectors. Updates in place; may restart the control
                      plane.
                    properties:
                      autoMonitoringConfig:
                        description: Updates in place; may restart the control plane.
                        properties:
                          scope:
                            description: Updates in place; may restart the control plane.
                            enum:
                            - SCOPE_UNSPECIFIED
                            - ALL
                            - NONE
                            type: string
                        type: object
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                type: object
              monitoringService:
                description: >-
                  The older switch for metrics. Prefer `monitoringConfig`. Updates in place; may
                  restart the control plane.
                type: string
              name:
                description: "The cluster's name in GKE. Immutable. Default: metadata.name."
                maxLength: 253
                type: string
              network:
                description: "The VPC: a name, or `projects/HOST/global/networks/NAME` on a Shared VPC. Fixed at creation."
                type: string
              networkConfig:
                description: The data plane, DNS and load balancing. What a change does depends on the field.
                properties:
                  ambientNetworkingConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  datapathProvider:
                    description: "`ADVANCED_DATAPATH` is Dataplane V2. Rolls nodes."
                    enum:
                    - DATAPATH_PROVIDER_UNSPECIFIED
                    - LEGACY_DATAPATH
                    - ADVANCED_DATAPATH
                    - MIGRATE_TO_ADVANCED_DATAPATH
                    - MIGRATE_TO_LEGACY_DATAPATH
                    type: string
                  dataplaneV2Config:
                    description: Fixed at creation.
                    properties:
                      scalabilityMode:
                        description: Fixed at creation.
                        enum:
                        - SCALABILITY_MODE_UNSPECIFIED
                        - DISABLED
                        - SCALE_OPTIMIZED
                        type: string
                    type: object
                  defaultEnablePrivateNodes:
                    description: New pools get no public addresses, unless they say otherwise. Updates in place.
                    type: boolean
                  defaultSnatStatus:
                    description: Updates in place; may restart the control plane.
                    properties:
                      disabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                  disableL4LbFirewallReconciliation:
                    description: Updates in place; may restart the control plane.
                    type: boolean
                  dnsConfig:
                    description: >-
                      Chooses between kube-dns and Cloud DNS. Updates in place; may restart the
                      control plane.
                    properties:
                      additiveVpcScopeDnsDomain:
                        description: Updates in place; may restart the control plane.
                        type: string
                      clusterDns:
                        description: Updates in place; may restart the control plane.
                        enum:
                        - PROVIDER_UNSPECIFIED
                        - PLATFORM_DEFAULT
                        - CLOUD_DNS
                        - KUBE_DNS
                        type: string
                      clusterDnsDomain:
                        description: Updates in place; may restart the control plane.
                        type: string
                      clusterDnsScope:
                        description: Updates in place; may restart the control plane.
                        enum:
                        - DNS_SCOPE_UNSPECIFIED
                        - CLUSTER_SCOPE
                        - VPC_SCOPE
                        type: string
                    type: object
                  enableCiliumClusterwideNetworkPolicy:
                    description: Updates in place; may restart the control plane.
                    type: boolean
                  enableFqdnNetworkPolicy:
                    description: Updates in place; may restart the control plane.
                    type: boolean
                  enableIntraNodeVisibility:
                    description: Rolls nodes.
                    type: boolean
                  enableL4ilbSubsetting:
                    description: Updates in place; may restart the control plane.
                    type: boolean
                  enableMultiNetworking:
                    description: Rolls nodes.
                    type: boolean
                  gatewayApiConfig:
                    description: Installs the Gateway API. Updates in place; may restart the control plane.
                    properties:
                      channel:
                        description: Updates in place; may restart the control plane.
                        enum:
                        - CHANNEL_UNSPECIFIED
                        - CHANNEL_DISABLED
                        - CHANNEL_EXPERIMENTAL
                        - CHANNEL_STANDARD
                        type: string
                    type: object
                  inTransitEncryptionConfig:
                    description: Updates in place; may restart the control plane.
                    enum:
                    - IN_TRANSIT_ENCRYPTION_CONFIG_UNSPECIFIED
                    - IN_TRANSIT_ENCRYPTION_DISABLED
                    - IN_TRANSIT_ENCRYPTION_INTER_NODE_TRANSPARENT
                    type: string
                  networkPerformanceConfig:
                    description: Rolls nodes.
                    properties:
                      totalEgressBandwidthTier:
                        description: Rolls nodes.
                        enum:
                        - TIER_UNSPECIFIED
                        - TIER_1
                        type: string
                    type: object
                  privateIpv6GoogleAccess:
                    description: Updates in place; may restart the control plane.
                    enum:
                    - PRIVATE_IPV6_GOOGLE_ACCESS_UNSPECIFIED
                    - PRIVATE_IPV6_GOOGLE_ACCESS_DISABLED
                    - PRIVATE_IPV6_GOOGLE_ACCESS_TO_GOOGLE
                    - PRIVATE_IPV6_GOOGLE_ACCESS_BIDIRECTIONAL
                    type: string
                  serviceExternalIpsConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                    type: object
                type: object
              networkPolicy:
                description: >-
                  Enforces NetworkPolicies with Calico. Needs `addonsConfig.networkPolicyConfig`;
                  not for Dataplane V2. Rolls nodes.
                properties:
                  enabled:
                    description: Rolls nodes.
                    type: boolean
                  provider:
                    description: Rolls nodes.
                    enum:
                    - PROVIDER_UNSPECIFIED
                    - CALICO
                    type: string
                type: object
              nodeCreationConfig:
                description: >-
                  Whether the kubelet or the control plane registers a node. Updates in place;
                  may restart the control plane.
                properties:
                  nodeCreationMode:
                    description: Updates in place; may restart the control plane.
                    enum:
                    - MODE_UNSPECIFIED
                    - VIA_KUBELET
                    - VIA_CONTROL_PLANE
                    type: string
                type: object
              nodePoolAutoConfig:
                description: >-
                  Settings for the nodes of Autopilot and auto-provisioning. What a change does
                  depends on the field.
                properties:
                  linuxNodeConfig:
                    description: Rolls nodes.
                    properties:
                      cgroupMode:
                        description: Rolls nodes.
                        enum:
                        - CGROUP_MODE_UNSPECIFIED
                        - CGROUP_MODE_V1
                        - CGROUP_MODE_V2
                        type: string
                    type: object
                  networkTags:
                    description: Updates in place.
                    properties:
                      tags:
                        description: Updates in place.
                        items:
                          type: string
                        type: array
                    type: object
                  nodeKubeletConfig:
                    description: Rolls nodes.
                    properties:
                      insecureKubeletReadonlyPortEnabled:
                        description: Rolls nodes.
                        type: boolean
                    type: object
                  resourceManagerTags:
                    description: Updates in place.
                    properties:
                      tags:
                        additionalProperties:
                          type: string
                        description: Updates in place.
                        type: object
                        x-kubernetes-map-type: atomic
                    type: object
                type: object
              nodePoolDefaults:
                description: >-
                  What a new pool gets where it says nothing. What a change does depends on the
                  field.
                properties:
                  nodeConfigDefaults:
                    description: What a change does depends on the field.
                    properties:
                      containerdConfig:
                        description: Rolls nodes.
                        properties:
                          privateRegistryAccessConfig:
                            description: Rolls nodes.
                            properties:
                              certificateAuthorityDomainConfig:
                                description: Rolls nodes.
                                items:
                                  properties:
                                    fqdns:
                                      description: Rolls nodes.
                                      items:
                                        type: string
                                      type: array
                                    gcpSecretManagerCertificateConfig:
                                      description: Rolls nodes.
                                      properties:
                                        secretUri:
                                          description: Rolls nodes.
                                          type: string
                                      type: object
                                  type: object
                                type: array
                              enabled:
                                description: Rolls nodes.
                                type: boolean
                            type: object
                          registryHosts:
                            description: Rolls nodes.
                            items:
                              properties:
                                hosts:
                                  description: Rolls nodes.
                                  items:
                                    properties:
                                      ca:
                                        description: Rolls nodes.
                                        items:
                                          properties:
                                            gcpSecretManagerSecretUri:
                                              description: Rolls nodes.
                                              type: string
                                          type: object
                                        type: array
                                      capabilities:
                                        description: Rolls nodes.
                                        items:
                                          enum:
                                          - HOST_CAPABILITY_UNSPECIFIED
                                          - HOST_CAPABILITY_PULL
                                          - HOST_CAPABILITY_RESOLVE
                                          - HOST_CAPABILITY_PUSH
                                          type: string
                                        type: array
                                      client:
                                        description: Rolls nodes.
                                        items:
                                          properties:
                                            cert:
                                              description: Rolls nodes.
                                              properties:
                                                gcpSecretManagerSecretUri:
                                                  description: Rolls nodes.
                                                  type: string
                                              type: object
                                            key:
                                              description: Rolls nodes.
                                              properties:
                                                gcpSecretManagerSecretUri:
                                                  description: Rolls nodes.
                                                  type: string
                                              type: object
                                          type: object
                                        type: array
                                      dialTimeout:
                                        description: Rolls nodes.
                                        pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                                        type: string
                                      header:
                                        description: Rolls nodes.
                                        items:
                                          properties:
                                            key:
                                              description: Rolls nodes.
                                              type: string
                                            value:
                                              description: Rolls nodes.
                                              items:
                                                type: string
                                              type: array
                                          type: object
                                        type: array
                                      host:
                                        description: Rolls nodes.
                                        type: string
                                      overridePath:
                                        description: Rolls nodes.
                                        type: boolean
                                    type: object
                                  type: array
                                server:
                                  description: Rolls nodes.
                                  type: string
                              type: object
                            type: array
                          writableCgroups:
                            description: Rolls nodes.
                            properties:
                              enabled:
                                description: Rolls nodes.
                                type: boolean
                            type: object
                        type: object
                      gcfsConfig:
                        description: Rolls nodes.
                        properties:
                          enabled:
                            description: Rolls nodes.
                            type: boolean
                        type: object
                      loggingConfig:
                        description: Updates in place.
                        properties:
                          variantConfig:
                            description: Updates in place.
                            properties:
                              variant:
                                description: Updates in place.
                                enum:
                                - VARIANT_UNSPECIFIED
                                - DEFAULT
                                - MAX_THROUGHPUT
                                type: string
                            type: object
                        type: object
                      nodeKubeletConfig:
                        description: Rolls nodes.
                        properties:
                          insecureKubeletReadonlyPortEnabled:
                            description: Rolls nodes.
                            type: boolean
                        type: object
                    type: object
                type: object
              notificationConfig:
                description: Publishes upgrade and security notices to Pub/Sub. Updates in place.
                properties:
                  pubsub:
                    description: Updates in place.
                    properties:
                      enabled:
                        description: Updates in place.
                        type: boolean
                      filter:
                        description: Updates in place.
                        properties:
                          eventType:
                            description: Updates in place.
                            items:
                              enum:
                              - EVENT_TYPE_UNSPECIFIED
                              - UPGRADE_AVAILABLE_EVENT
                              - UPGRADE_EVENT
                              - SECURITY_BULLETIN_EVENT
                              - UPGRADE_INFO_EVENT
                              type: string
                            type: array
                        type: object
                      topic:
                        description: Updates in place.
                        type: string
                    type: object
                type: object
              parentProductConfig:
                description: Marks the cluster as part of another Google product. Updates in place.
                properties:
                  labels:
                    additionalProperties:
                      type: string
                    description: Updates in place.
                    type: object
                    x-kubernetes-map-type: atomic
                  productName:
                    description: Updates in place.
                    type: string
                type: object
              podAutoscaling:
                description: >-
                  The profile of the horizontal pod autoscaler. Updates in place; may restart the
                  control plane.
                properties:
                  hpaProfile:
                    description: Updates in place; may restart the control plane.
                    enum:
                    - HPA_PROFILE_UNSPECIFIED
                    - NONE
                    - PERFORMANCE
                    type: string
                type: object
              privateClusterConfig:
                description: >-
                  The older form of private nodes and endpoints. What a change does depends on
                  the field.
                properties:
                  enablePrivateEndpoint:
                    description: Deprecated in GKE. Updates in place.
                    type: boolean
                  enablePrivateNodes:
                    description: Deprecated in GKE. Updates in place.
                    type: boolean
                  masterGlobalAccessConfig:
                    description: Deprecated in GKE. Updates in place.
                    properties:
                      enabled:
                        description: Updates in place.
                        type: boolean
                    type: object
                  masterIpv4CidrBlock:
                    description: A /28 for the control plane's private addresses. Fixed at creation.
                    type: string
                  privateEndpointSubnetwork:
                    description: Deprecated in GKE. Fixed at creation.
                    type: string
                type: object
              project:
                description: The Google Cloud project's id. Immutable.
                maxLength: 128
                type: string
                x-kubernetes-validations:
                - message: must be a project id, such as acme-prod
                  rule: self.matches(r'^([a-z][-.a-z0-9]*:)?[a-z0-9][-a-z0-9]*$')
                - message: project is immutable
                  rule: self == oldSelf
              rbacBindingConfig:
                description: >-
                  Whether roles may be bound to all signed-in or all anonymous callers. Updates
                  in place; may restart the control plane.
                properties:
                  enableInsecureBindingSystemAuthenticated:
                    description: Updates in place; may restart the control plane.
                    type: boolean
                  enableInsecureBindingSystemUnauthenticated:
                    description: Updates in place; may restart the control plane.
                    type: boolean
                type: object
              releaseChannel:
                description: >-
                  The stream of versions that the cluster follows. If omitted, GKE picks one.
                  Updates in place.
                properties:
                  channel:
                    description: >-
                      RAPID, REGULAR, STABLE or EXTENDED, in any letter case. UNSPECIFIED means no
                      channel. Updates in place.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be one of UNSPECIFIED, RAPID, REGULAR, STABLE, EXTENDED, in any letter case
                      rule: self.upperAscii() in ["UNSPECIFIED","RAPID","REGULAR","STABLE","EXTENDED"]
                type: object
              resourceLabels:
                additionalProperties:
                  type: string
                description: >-
                  Google Cloud labels. Owned whole, apart from `goog-` keys and the owner label.
                  Updates in place.
                type: object
                x-kubernetes-map-type: atomic
              resourceUsageExportConfig:
                description: Exports usage figures to BigQuery. Updates in place.
                properties:
                  bigqueryDestination:
                    description: Updates in place.
                    properties:
                      datasetId:
                        description: Updates in place.
                        type: string
                    type: object
                  consumptionMeteringConfig:
                    description: Updates in place.
                    properties:
                      enabled:
                        description: Updates in place.
                        type: boolean
                    type: object
                  enableNetworkEgressMetering:
                    description: Updates in place.
                    type: boolean
                type: object
              rollbackSafeUpgrade:
                description: >-
                  Makes each minor upgrade soak, so that it can be rolled back. Sent with each
                  minor upgrade; not compared.
                properties:
                  controlPlaneSoakDuration:
                    description: >-
                      From "21600s" (6 hours) to "604800s" (7 days). Sent with each minor upgrade;
                      not compared.
                    pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                    type: string
                type: object
              rollout:
                description: When, and how fast, disruptive steps run.
                properties:
                  after:
                    description: Clusters that must run a version before this one is upgraded to it.
                    properties:
                      appliesTo:
                        description: "What waits: upgrades, disruptive changes of settings, or both. Settings needs a soak. Default: [Versions]."
                        items:
                          enum:
                          - Versions
                          - Settings
                          type: string
                        type: array
                      clusterSelector:
                        description: Selects the earlier wave's GkeClusters by label.
                        properties:
                          matchExpressions:
                            description: Requirements that must all hold.
                            items:
                              properties:
                                key:
                                  description: The label's key.
                                  type: string
                                operator:
                                  description: How the label is tested.
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  type: string
                                values:
                                  description: The values, for In and NotIn.
                                  items:
                                    type: string
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: Labels that must all be present.
                            type: object
                        type: object
                      maxConcurrent:
                        description: "How many clusters that come after the same wave may be upgrading at once. Default: any number."
                        format: int32
                        minimum: 1.0
                        type: integer
                      namespaces:
                        description: "Where to look for them. Default: this object's namespace."
                        items:
                          type: string
                        type: array
                      soak:
                        description: "How long the nodes of each must have run the version, such as 30m or 48h. Default: no time at all."
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 30m or 48h
                          rule: self.matches(r'^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?$')
                      tolerate:
                        description: "How many of those clusters may be unready, unless by a failed verification or an undo. One must always pass. Default: 0."
                        format: int32
                        minimum: 0.0
                        type: integer
                    required:
                    - clusterSelector
                    type: object
                  approval:
                    description: "Manual holds every step with an impact until the approve annotation covers it; Always holds the others too. Default: Automatic."
                    enum:
                    - Automatic
                    - Manual
                    - Always
                    type: string
                  autoUpgrades:
                    description: "Gated keeps GKE's own minor and node upgrades away with an exclusion, so that they pass these gates. Default: Allow."
                    enum:
                    - Allow
                    - Gated
                    type: string
                  maintenancePolicy:
                    description: "Whether the cluster's maintenance window and exclusions bind the operator's steps. Default: Respect."
                    enum:
                    - Respect
                    - Ignore
                    type: string
                  maxConcurrentPools:
                    description: "How many pools roll their nodes at one time. Default: 1."
                    format: int32
                    minimum: 1.0
                    type: integer
                  preflight:
                    description: >-
                      Check what the next disruptive steps will break, and hold them while something
                      blocks. It is on by default.
                    properties:
                      accept:
                        description: The findings that hold no step.
                        items:
                          properties:
                            check:
                              description: The check, as status.findings names it.
                              enum:
                              - BlockingBudget
                              - BrokenWebhook
                              - RemovedApi
                              - RemovedFeature
                              - NoPlace
                              - NoRoom
                              - PausedByGoogle
                              - LocalData
                              - Deadline
                              - RunningWork
                              - BarePod
                              - DormantChange
                              - LostNodeLabel
                              - PendingRevision
                              - LoneWebhookBackend
                              - WideWebhook
                              - NoHeadroom
                              - NoBudget
                              - ColocatedReplicas
                              - SingleReplica
                              - RuntimeChange
                              type: string
                            object:
                              description: "The object, as status.findings names it. Unset: every finding of the check."
                              type: string
                            reason:
                              description: Why the risk is taken. It is kept in status.history.
                              type: string
                            until:
                              description: "When the acceptance ends. Unset: never."
                              format: date-time
                              type: string
                          required:
                          - check
                          type: object
                        type: array
                      enabled:
                        description: "With false, nothing is checked. Default: true."
                        type: boolean
                      mode:
                        description: "Warn reports the same findings, and holds no step. Default: Enforce."
                        enum:
                        - Enforce
                        - Warn
                        type: string
                    type: object
                  undeclaredPools:
                    description: "Follow raises the version, and only that, of live pools that have no GkeNodePool. Default: Ignore."
                    enum:
                    - Ignore
                    - Follow
                    type: string
                  verify:
                    description: >-
                      Watch the cluster's workloads through each disruptive step, and stop if it
                      harms them. It is on by default.
                    properties:
                      canary:
                        description: "Pause a surge roll after its first nodes, and after each that moves a workload which has not yet run on a new one. Default: true."
                        type: boolean
                      enabled:
                        description: "With false, no step is watched. Default: true."
                        type: boolean
                      ignoreNamespaces:
                        description: Namespaces whose workloads are not judged.
                        items:
                          type: string
                        type: array
                      onFailure:
                        description: "Rollback also undoes the upgrade that did harm. Default: Halt."
                        enum:
                        - Halt
                        - Rollback
                        type: string
                      queries:
                        description: PromQL queries that must stay within their bounds.
                        items:
                          properties:
                            max:
                              description: No sample may be above this.
                              format: double
                              type: number
                            min:
                              description: No sample may be below this.
                              format: double
                              type: number
                            name:
                              description: What status calls it.
                              type: string
                            query:
                              description: PromQL. $project, $location and $cluster are filled in.
                              type: string
                            source:
                              description: "A name from the operator's --prometheus. Default: Google's Managed Prometheus in the cluster's project."
                              type: string
                          required:
                          - name
                          - query
                          type: object
                        type: array
                      settle:
                        description: "How long all must stay well after a step. Default: 5m."
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 30m or 48h
                          rule: self.matches(r'^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?$')
                      timeout:
                        description: "How long a replica may be down. Default: 10m."
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 30m or 48h
                          rule: self.matches(r'^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?$')
                    type: object
                type: object
              scheduleUpgradeConfig:
                description: GKE's scheduled upgrades. Fixed at creation.
                properties:
                  enabled:
                    description: Fixed at creation.
                    type: boolean
                type: object
              secretManagerConfig:
                description: >-
                  Lets pods mount secrets from Secret Manager. Updates in place; may restart the
                  control plane.
                properties:
                  enabled:
                    description: Updates in place; may restart the control plane.
                    type: boolean
                  rotationConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                      rotationInterval:
                        description: Updates in place; may restart the control plane.
                        pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                        type: string
                    type: object
                type: object
              secretSyncConfig:
                description: >-
                  Copies secrets from Secret Manager into Kubernetes Secrets. Updates in place;
                  may restart the control plane.
                properties:
                  enabled:
                    description: Updates in place; may restart the control plane.
                    type: boolean
                  rotationConfig:
                    description: Updates in place; may restart the control plane.
                    properties:
                      enabled:
                        description: Updates in place; may restart the control plane.
                        type: boolean
                      rotationInterval:
                        description: Updates in place; may restart the control plane.
                        pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                        type: string
                    type: object
                type: object
              securityPostureConfig:
                description: Scans workloads for risky settings and known flaws. Updates in place.
                properties:
                  mode:
                    description: Updates in place.
                    enum:
                    - MODE_UNSPECIFIED
                    - DISABLED
                    - BASIC
                    - ENTERPRISE
                    type: string
                  vulnerabilityMode:
                    description: Deprecated in GKE. Updates in place.
                    enum:
                    - VULNERABILITY_MODE_UNSPECIFIED
                    - VULNERABILITY_DISABLED
                    - VULNERABILITY_BASIC
                    - VULNERABILITY_ENTERPRISE
                    type: string
                type: object
              shieldedNodes:
                description: Makes nodes prove their identity before they join. Rolls nodes.
                properties:
                  enabled:
                    description: Rolls nodes.
                    type: boolean
                type: object
              subnetwork:
                description: "The nodes' subnetwork: a name, or `projects/HOST/regions/REGION/subnetworks/NAME`. Fixed at creation."
                type: string
              suspend:
                description: Write nothing to GKE for the cluster or its pools. Status and plan stay current.
                type: boolean
              userManagedKeysConfig:
                description: >-
                  Your own authorities and keys for the control plane. What a change does depends
                  on the field.
                properties:
                  aggregationCa:
                    description: Fixed at creation.
                    type: string
                  clusterCa:
                    description: Fixed at creation.
                    type: string
                  controlPlaneDiskEncryptionKey:
                    description: Updates in place; may restart the control plane.
                    type: string
                  etcdApiCa:
                    description: Fixed at creation.
                    type: string
                  etcdPeerCa:
                    description: Fixed at creation.
                    type: string
                  gkeopsEtcdBackupEncryptionKey:
                    description: Fixed at creation.
                    type: string
                  serviceAccountSigningKeys:
                    description: Updates in place; may restart the control plane.
                    items:
                      type: string
                    type: array
                  serviceAccountVerificationKeys:
                    description: Updates in place; may restart the control plane.
                    items:
                      type: string
                    type: array
                type: object
              version:
                description: "A floor for the control plane, in quotes: \"1.33\", \"1.33.5\", \"1.33.5-gke.1201000\", \"latest\" or \"upgrade-target\". Unset: GKE's auto-upgrades lead."
                maxLength: 64
                type: string
                x-kubernetes-validations:
                - message: >-
                    must be a version such as "1.33", "1.33.5", "1.33.5-gke.1201000", "latest" or
                    "upgrade-target", in quotes
                  rule: >-
                    self.matches(r'^(|-|latest|v?[0-9]{1,9}\.[0-9]{1,9}(\.[0-9]{1,9}(-gke\.[0-9]{1,9})?)?)$|^upgrade-target$')
              verticalPodAutoscaling:
                description: Serves VerticalPodAutoscalers. Updates in place; may restart the control plane.
                properties:
                  enabled:
                    description: Updates in place; may restart the control plane.
                    type: boolean
                type: object
              workloadIdentityConfig:
                description: >-
                  Lets Kubernetes service accounts act in Google Cloud without keys. Updates in
                  place; may restart the control plane.
                properties:
                  workloadPool:
                    description: "`PROJECT.svc.id.goog`; \"\" switches it off. Updates in place; may restart the control plane."
                    type: string
                type: object
            required:
            - location
            - project
            type: object
            x-kubernetes-validations:
            - fieldPath: .masterAuthorizedNetworksConfig
              message: "is another name for controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig: set only one of them"
              rule: "!(has(self.masterAuthorizedNetworksConfig) && has(self.controlPlaneEndpointsConfig) && has(self.controlPlaneEndpointsConfig.ipEndpointsConfig) && has(self.controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig))"
            - fieldPath: .privateClusterConfig.masterGlobalAccessConfig.enabled
              message: "is another name for controlPlaneEndpointsConfig.ipEndpointsConfig.globalAccess: set only one of them"
              rule: "!(has(self.privateClusterConfig) && has(self.privateClusterConfig.masterGlobalAccessConfig) && has(self.privateClusterConfig.masterGlobalAccessConfig.enabled) && has(self.controlPlaneEndpointsConfig) && has(self.controlPlaneEndpointsConfig.ipEndpointsConfig) && has(self.controlPlaneEndpointsConfig.ipEndpointsConfig.globalAccess))"
            - fieldPath: .privateClusterConfig.privateEndpointSubnetwork
              message: "is another name for controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpointSubnetwork: set only one of them"
              rule: "!(has(self.privateClusterConfig) && has(self.privateClusterConfig.privateEndpointSubnetwork) && has(self.controlPlaneEndpointsConfig) && has(self.controlPlaneEndpointsConfig.ipEndpointsConfig) && has(self.controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpointSubnetwork))"
            - fieldPath: .privateClusterConfig.enablePrivateEndpoint
              message: "is another name for controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint: set only one of them"
              rule: "!(has(self.privateClusterConfig) && has(self.privateClusterConfig.enablePrivateEndpoint) && has(self.controlPlaneEndpointsConfig) && has(self.controlPlaneEndpointsConfig.ipEndpointsConfig) && has(self.controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint))"
          status:
            default:
              observedGeneration: -1
            description: What the operator last saw in GKE, and what it is doing.
            properties:
              announcedStalls:
                additionalProperties:
                  type: string
                description: >-
                  The reason of each stall that a notice has told of, by GkeNodePool; the
                  cluster's key is a dot. Not an interface.
                type: object
              channel:
                description: The live release channel; UNSPECIFIED for none.
                type: string
              conditions:
                description: >-
                  Ready, Converged, Available, Reconciling and Stalled; and Verified and
                  Upgradeable, unless their checks are off.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              controlPlaneVersion:
                type: string
              emulatedVersion:
                description: >-
                  The minor that the control plane still behaves as, while a two-step upgrade
                  soaks.
                type: string
              endpoint:
                type: string
              failures:
                description: What retry would forget.
                items:
                  properties:
                    message:
                      type: string
                    reason:
                      type: string
                    target:
                      description: cluster/NAME or nodePool/NAME, by the names in GKE.
                      type: string
                  required:
                  - message
                  - reason
                  - target
                  type: object
                type: array
              findings:
                description: >-
                  What rollout.preflight found on the plan's path, or with no plan on the way to
                  the next minor, worst first. At most 50.
                items:
                  properties:
                    check:
                      type: string
                    deadline:
                      description: For a Deadline, when it falls.
                      format: date-time
                      type: string
                    message:
                      description: What will happen, and what to do.
                      type: string
                    object:
                      description: What rollout.preflight.accept takes, such as db/postgres or nodePool/general.
                      type: string
                    severity:
                      description: Blocking, Warning or Accepted.
                      type: string
                  required:
                  - check
                  - message
                  - object
                  - severity
                  type: object
                type: array
              history:
                description: The last 20 disruptive or destructive steps, whoever started them, newest first.
                items:
                  properties:
                    acceptedFindings:
                      description: The findings that rollout.preflight.accept passed, each with the reason given.
                      items:
                        type: string
                      type: array
                    action:
                      type: string
                    approval:
                      description: The value of the approve annotation that let it start.
                      type: string
                    approvedBy:
                      description: "Who gave the order that let it start: approve, rush, run-now or rollback. Only the command line records a name."
                      type: string
                    changes:
                      description: The settings that an upgrade carried, or that forced a replacement.
                      type: string
                    endTime:
                      format: date-time
                      type: string
                    from:
                      type: string
                    message:
                      description: Why it failed.
                      type: string
                    operation:
                      description: GKE's name for the operation.
                      type: string
                    orderSource:
                      description: "Where that order came from: CommandLine, ArgoCD, Manifest for an annotation that belongs in Git, or Unsigned."
                      type: string
                    passedGates:
                      description: The gates that would have held it, but for rush or run-now.
                      items:
                        properties:
                          by:
                            description: Who gave that order.
                            type: string
                          message:
                            description: What the step would have waited for.
                            type: string
                          order:
                            description: rush or run-now.
                            type: string
                          reason:
                            type: string
                        required:
                        - message
                        - order
                        - reason
                        type: object
                      type: array
                    result:
                      description: >-
                        Running, Paused, Succeeded, Failed, Cancelled, Refused by GKE, Harmful to the
                        workloads, or Unknown if GKE has no record of the end.
                      type: string
                    startTime:
                      format: date-time
                      type: string
                    startedBy:
                      description: Operator, GKE or Other.
                      type: string
                    target:
                      description: cluster/NAME or nodePool/NAME, by the names in GKE.
                      type: string
                    to:
                      type: string
                    verification:
                      description: >-
                        Passed, Failed, or Unseen if the workloads were never read. Absent until then,
                        and with verification off.
                      type: string
                  required:
                  - action
                  - result
                  - startedBy
                  - target
                  type: object
                type: array
              memory:
                description: The operator's notes on what GKE cannot tell it. Not an interface.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              nodePools:
                description: Every live pool, with an object or without.
                items:
                  properties:
                    managed:
                      description: Whether a GkeNodePool manages it.
                      type: boolean
                    name:
                      type: string
                    unfinished:
                      description: An upgrade has stopped half way, so some nodes may run an earlier version.
                      type: boolean
                    version:
                      type: string
                  required:
                  - managed
                  - name
                  - version
                  type: object
                type: array
              notices:
                description: What has yet to reach the operator's --notify-url. Not an interface.
                items:
                  properties:
                    id:
                      description: It rises from one of a cluster's notices to the next.
                      format: int64
                      type: integer
                    text:
                      type: string
                    time:
                      format: date-time
                      type: string
                    type:
                      description: Such as step.started.
                      type: string
                  required:
                  - id
                  - text
                  - time
                  - type
                  type: object
                type: array
              observedGeneration:
                description: The generation that the conditions speak of; -1 until the operator has looked.
                format: int64
                type: integer
              oldestNodeVersion:
                type: string
              operations:
                description: Running operations, whoever started them.
                items:
                  properties:
                    estimatedEndTime:
                      description: When a roll will end, if it keeps its pace.
                      format: date-time
                      type: string
                    name:
                      type: string
                    progress:
                      description: Such as "3/9 nodes", and the phase of a blue-green roll.
                      type: string
                    startTime:
                      format: date-time
                      type: string
                    target:
                      description: cluster/NAME or nodePool/NAME, by the names in GKE.
                      type: string
                    type:
                      type: string
                  required:
                  - name
                  - target
                  - type
                  type: object
                type: array
              outlook:
                description: What GKE itself has in store for the cluster.
                properties:
                  autoUpgradeStatus:
                    items:
                      type: string
                    type: array
                  endOfSupport:
                    description: "When GKE forces the next minor: the end of extended support in the EXTENDED channel, else of standard support."
                    format: date-time
                    type: string
                  gatedUntil:
                    description: "When the exclusion of rollout.autoUpgrades: Gated ends, unless it is renewed."
                    format: date-time
                    type: string
                  minorTargetVersion:
                    description: GKE's next minor auto-upgrade.
                    type: string
                  patchTargetVersion:
                    description: GKE's next patch auto-upgrade.
                    type: string
                  pausedReasons:
                    description: Why GKE has paused its auto-upgrades.
                    items:
                      type: string
                    type: array
                type: object
              plan:
                description: >-
                  Every step between live GKE and the specs of the cluster and its pools. Absent
                  if there is none.
                properties:
                  approvalRequestedTime:
                    description: Since when a step has been waiting for approval.
                    format: date-time
                    type: string
                  estimatedDuration:
                    description: >-
                      How long the steps will take once nothing holds them, such as 2h15m. It goes by
                      node counts and surge settings.
                    type: string
                  id:
                    description: What the approve and run-now annotations take.
                    type: string
                  idUsed:
                    description: >-
                      The id has been used. It counts again once no annotation has named it for a
                      moment.
                    type: boolean
                  omittedSteps:
                    description: >-
                      How many later steps are left out, to keep the object small. A step that
                      destroys is never among them.
                    format: int32
                    type: integer
                  steps:
                    items:
                      properties:
                        action:
                          type: string
                        from:
                          type: string
                        impact:
                          description: What a step disturbs.
                          enum:
                          - None
                          - ControlPlane
                          - Nodes
                          - Destroy
                          type: string
                        needsApproval:
                          description: Approval is among the things that it waits for, first or not.
                          type: boolean
                        note:
                          description: >-
                            What else to know of the step, such as that it rolls a pool's nodes a second
                            time.
                          type: string
                        target:
                          description: cluster/NAME or nodePool/NAME, by the names in GKE.
                          type: string
                        to:
                          type: string
                        waitingFor:
                          type: string
                        waitingReason:
                          description: That wait's reason, as conditions name it.
                          type: string
                        warning:
                          description: What the step will do that may come as a surprise.
                          type: string
                      required:
                      - action
                      - impact
                      - target
                      type: object
                    type: array
                required:
                - id
                - steps
                type: object
              readyPools:
                description: How many of its GkeNodePools are Ready, of how many, such as 2/3.
                type: string
              readySince:
                description: Since when the cluster and all its GkeNodePools have been Ready.
                format: date-time
                type: string
              targetVersion:
                description: Where the plan takes the control plane.
                type: string
              undo:
                description: >-
                  What cancel and rollback would name. Absent if no upgrade is planned, running
                  or unfinished.
                properties:
                  cancel:
                    description: >-
                      The value for the cancel annotation. Absent if nothing can be stopped, or if
                      pools are on the way to different versions.
                    type: string
                  downgrade:
                    description: >-
                      The value for the downgrade annotation, which beside that rollback takes back
                      the pools that have finished.
                    type: string
                  rollback:
                    description: Likewise, for the rollback annotation.
                    type: string
                  upgrades:
                    description: >-
                      Those that have begun and not finished, those of the last seven days that can
                      be taken back, then the next planned one of the control plane and of each pool.
                    items:
                      properties:
                        backTo:
                          description: >-
                            The version that a pool is downgraded to, if it has finished or finishes before
                            it can be stopped.
                          type: string
                        downgrade:
                          description: The value for the downgrade annotation that does so.
                          type: string
                        namedAs:
                          description: The value for cancel or rollback on this pool alone.
                          type: string
                        obstacle:
                          description: Why GKE cannot stop or undo it just now.
                          type: string
                        state:
                          description: Planned, Running, Soaking, Stopped or Finished.
                          type: string
                        target:
                          description: cluster/NAME or nodePool/NAME, by the names in GKE.
                          type: string
                        to:
                          type: string
                      required:
                      - namedAs
                      - state
                      - target
                      - to
                      type: object
                    type: array
                required:
                - upgrades
                type: object
              verification:
                description: How the workloads fare, while a step is being verified.
                properties:
                  blockedDrains:
                    description: >-
                      The budgets that keep a node from being drained, each with a pod that it holds
                      there.
                    items:
                      properties:
                        object:
                          description: Such as "Deployment shop/web".
                          type: string
                        reason:
                          type: string
                        seconds:
                          description: For how long this has been observed.
                          format: int64
                          type: integer
                      required:
                      - object
                      - reason
                      - seconds
                      type: object
                    type: array
                  down:
                    description: >-
                      What is down and may be the steps' doing, longest first. At most three replicas
                      of a workload are listed.
                    items:
                      properties:
                        object:
                          description: Such as "Deployment shop/web".
                          type: string
                        reason:
                          type: string
                        seconds:
                          description: For how long this has been observed.
                          format: int64
                          type: integer
                      required:
                      - object
                      - reason
                      - seconds
                      type: object
                    type: array
                  judged:
                    description: How many of the workloads that the steps have touched were judged.
                    format: uint
                    minimum: 0.0
                    type: integer
                  notJudged:
                    description: The first 20 of those.
                    items:
                      properties:
                        object:
                          description: Such as "Deployment shop/web".
                          type: string
                        reason:
                          type: string
                      required:
                      - object
                      - reason
                      type: object
                    type: array
                  notJudgedCount:
                    description: How many of them could not be.
                    format: uint
                    minimum: 0.0
                    type: integer
                  queries:
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          description: The sample, or the lowest and the highest of several.
                          type: string
                      required:
                      - name
                      - value
                      type: object
                    type: array
                  steps:
                    description: The steps, or GKE's own operations, that are being verified.
                    items:
                      type: string
                    type: array
                required:
                - steps
                type: object
              waits:
                description: >-
                  Each gate that holds a step, or an upgrade that is not planned yet. The cluster
                  may be Ready meanwhile.
                items:
                  properties:
                    message:
                      description: What is waited for.
                      type: string
                    reason:
                      description: >-
                        As conditions name it, but WaitingForSlot for a cap on rollouts, and
                        ClusterNotFound for an empty earlier wave.
                      type: string
                    until:
                      description: When time alone ends it.
                      format: date-time
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                type: array
            type: object
        required:
        - spec
        title: GkeCluster
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.name
          message: >-
            the name in GKE (spec.name, or else metadata.name) must be at most 40
            lower-case letters, digits and hyphens, begin with a letter and not end in a hyphen
          rule: "(has(self.spec.name) ? self.spec.name : self.metadata.name).matches('^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$')"
        - fieldPath: .spec.name
          message: the name in GKE is immutable
          rule: "(has(self.spec.name) ? self.spec.name : self.metadata.name) == (has(oldSelf.spec.name) ? oldSelf.spec.name : oldSelf.metadata.name)"
    served: true
    storage: true
    subresources:
      status: {}
