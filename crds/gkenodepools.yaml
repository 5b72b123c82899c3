apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false,ServerSideApply=true
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: gkenodepools.gke-operator.dev
spec:
  group: gke-operator.dev
  names:
    categories:
    - gke
    kind: GkeNodePool
    plural: gkenodepools
    shortNames:
    - gkenp
    singular: gkenodepool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterRef.name
      name: Cluster
      type: string
    - jsonPath: .status.version
      name: Version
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
    - jsonPath: .status.poolName
      name: Pool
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
        description: A node pool of a GkeCluster.
        properties:
          spec:
            description: >-
              Fields of the operator's own, and any settable field of GKE's NodePool under
              its REST name. What is unset is unmanaged.
            properties:
              autopilotConfig:
                description: Marks the pool's nodes as Autopilot's. Fixed at creation.
                properties:
                  enabled:
                    description: Fixed at creation.
                    type: boolean
                type: object
              autoscaling:
                description: >-
                  Lets GKE size the pool. Bounds without `enabled` switch it on. The operator
                  never resizes such a pool. Updates in place.
                properties:
                  autoprovisioned:
                    description: Updates in place.
                    type: boolean
                  enabled:
                    description: Updates in place.
                    type: boolean
                  locationPolicy:
                    description: >-
                      BALANCED spreads nodes over zones; ANY takes capacity wherever it is. Updates
                      in place.
                    enum:
                    - LOCATION_POLICY_UNSPECIFIED
                    - BALANCED
                    - ANY
                    type: string
                  maxNodeCount:
                    description: The most nodes in each zone. Updates in place.
                    format: int32
                    minimum: 0
                    type: integer
                  minNodeCount:
                    description: The fewest nodes in each zone, and the size at creation. Updates in place.
                    format: int32
                    minimum: 0
                    type: integer
                  totalMaxNodeCount:
                    description: The most nodes in all zones together. Updates in place.
                    format: int32
                    minimum: 0
                    type: integer
                  totalMinNodeCount:
                    description: The fewest nodes in all zones together. Updates in place.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
                x-kubernetes-validations:
                - fieldPath: .minNodeCount
                  message: minNodeCount must not be above maxNodeCount
                  rule: "!has(self.minNodeCount) || !has(self.maxNodeCount) || self.minNodeCount <= self.maxNodeCount"
                - fieldPath: .totalMinNodeCount
                  message: totalMinNodeCount must not be above totalMaxNodeCount
                  rule: "!has(self.totalMinNodeCount) || !has(self.totalMaxNodeCount) || self.totalMinNodeCount <= self.totalMaxNodeCount"
                - message: minNodeCount and maxNodeCount exclude totalMinNodeCount and totalMaxNodeCount
                  rule: "!((has(self.minNodeCount) && self.minNodeCount > 0 || has(self.maxNodeCount) && self.maxNodeCount > 0) && (has(self.totalMinNodeCount) && self.totalMinNodeCount > 0 || has(self.totalMaxNodeCount) && self.totalMaxNodeCount > 0))"
              bestEffortProvisioning:
                description: Lets creation succeed with fewer nodes than asked for. Fixed at creation.
                properties:
                  enabled:
                    description: Fixed at creation.
                    type: boolean
                  minProvisionNodes:
                    description: Fixed at creation.
                    format: int32
                    type: integer
                type: object
              clusterRef:
                description: A GkeCluster in this namespace. Immutable.
                properties:
                  name:
                    description: The GkeCluster's metadata.name.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: must be the name of a GkeCluster
                      rule: self.matches(r'^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                    - message: clusterRef.name is immutable
                      rule: self == oldSelf
                required:
                - name
                type: object
              config:
                description: What each node is made of. What a change does depends on the field.
                properties:
                  accelerators:
                    description: The GPUs on each node. Such a pool is created after its cluster. Rolls nodes.
                    items:
                      properties:
                        acceleratorCount:
                          description: Rolls nodes.
                          pattern: ^-?[0-9]+$
                          x-kubernetes-int-or-string: true
                        acceleratorType:
                          description: Rolls nodes.
                          type: string
                        gpuDriverInstallationConfig:
                          description: Rolls nodes.
                          properties:
                            gpuDriverVersion:
                              description: Rolls nodes.
                              enum:
                              - GPU_DRIVER_VERSION_UNSPECIFIED
                              - INSTALLATION_DISABLED
                              - DEFAULT
                              - LATEST
                              - SPECIFIC
                              type: string
                            specificVersion:
                              description: Rolls nodes.
                              type: string
                          type: object
                        gpuPartitionSize:
                          description: Rolls nodes.
                          type: string
                        gpuSharingConfig:
                          description: Rolls nodes.
                          properties:
                            gpuSharingStrategy:
                              description: Rolls nodes.
                              enum:
                              - GPU_SHARING_STRATEGY_UNSPECIFIED
                              - TIME_SHARING
                              - MPS
                              type: string
                            maxSharedClientsPerGpu:
                              description: Rolls nodes.
                              pattern: ^-?[0-9]+$
                              x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    type: array
                  advancedMachineFeatures:
                    description: Fixed at creation.
                    properties:
                      enableNestedVirtualization:
                        description: Fixed at creation.
                        type: boolean
                      performanceMonitoringUnit:
                        description: Fixed at creation.
                        enum:
                        - PERFORMANCE_MONITORING_UNIT_UNSPECIFIED
                        - ARCHITECTURAL
                        - STANDARD
                        - ENHANCED
                        type: string
                      threadsPerCore:
                        description: Fixed at creation.
                        pattern: ^-?[0-9]+$
                        x-kubernetes-int-or-string: true
                    type: object
                  bootDisk:
                    description: The boot disk in full, with provisioned IOPS and throughput. Rolls nodes.
                    properties:
                      diskType:
                        description: Rolls nodes.
                        type: string
                      provisionedIops:
                        description: Rolls nodes.
                        pattern: ^-?[0-9]+$
                        x-kubernetes-int-or-string: true
                      provisionedThroughput:
                        description: Rolls nodes.
                        pattern: ^-?[0-9]+$
                        x-kubernetes-int-or-string: true
                      sizeGb:
                        description: Rolls nodes.
                        pattern: ^-?[0-9]+$
                        x-kubernetes-int-or-string: true
                    type: object
                  bootDiskKmsKey:
                    description: Fixed at creation.
                    type: string
                  confidentialNodes:
                    description: Rolls nodes.
                    properties:
                      confidentialInstanceType:
                        description: Rolls nodes.
                        enum:
                        - CONFIDENTIAL_INSTANCE_TYPE_UNSPECIFIED
                        - SEV
                        - SEV_SNP
                        - TDX
                        type: string
                      enabled:
                        description: Rolls nodes.
                        type: boolean
                    type: object
                  consolidationDelay:
                    description: Updates in place.
                    pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                    type: string
                  containerdConfig:
                    description: Private registries and their certificates. Rolls nodes.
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
                  diskSizeGb:
                    description: The boot disk's size. Rolls nodes.
                    format: int32
                    type: integer
                  diskType:
                    description: The boot disk's type, such as `pd-balanced`. Rolls nodes.
                    type: string
                  enableConfidentialStorage:
                    description: Fixed at creation.
                    type: boolean
                  ephemeralStorageLocalSsdConfig:
                    description: Fixed at creation.
                    properties:
                      dataCacheCount:
                        description: Fixed at creation.
                        format: int32
                        type: integer
                      ephemeralCapacityGb:
                        description: Fixed at creation.
                        pattern: ^-?[0-9]+$
                        x-kubernetes-int-or-string: true
                      localSsdCount:
                        description: Fixed at creation.
                        format: int32
                        type: integer
                    type: object
                  fastSocket:
                    description: Rolls nodes.
                    properties:
                      enabled:
                        description: Rolls nodes.
                        type: boolean
                    type: object
                  flexStart:
                    description: Rolls nodes.
                    type: boolean
                  gcfsConfig:
                    description: Streams images, so that containers start before the pull ends. Rolls nodes.
                    properties:
                      enabled:
                        description: Rolls nodes.
                        type: boolean
                    type: object
                  gpuDirectConfig:
                    description: Fixed at creation.
                    properties:
                      gpuDirectStrategy:
                        description: Fixed at creation.
                        enum:
                        - GPU_DIRECT_STRATEGY_UNSPECIFIED
                        - RDMA
                        type: string
                    type: object
                  gvnic:
                    description: Rolls nodes.
                    properties:
                      enabled:
                        description: Rolls nodes.
                        type: boolean
                    type: object
                  imageType:
                    description: The operating system, such as `COS_CONTAINERD`, in any letter case. Rolls nodes.
                    type: string
                  kubeletConfig:
                    description: Options of the kubelet. Rolls nodes.
                    properties:
                      allowedUnsafeSysctls:
                        description: Rolls nodes.
                        items:
                          type: string
                        type: array
                      containerLogMaxFiles:
                        description: Rolls nodes.
                        format: int32
                        type: integer
                      containerLogMaxSize:
                        description: Rolls nodes.
                        type: string
                      containerLogMaxWorkers:
                        description: Rolls nodes.
                        format: int32
                        type: integer
                      containerLogMonitorInterval:
                        description: Rolls nodes.
                        pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                        type: string
                      cpuCfsQuota:
                        description: Rolls nodes.
                        type: boolean
                      cpuCfsQuotaPeriod:
                        description: Rolls nodes.
                        type: string
                      cpuManagerPolicy:
                        description: Rolls nodes.
                        type: string
                      crashLoopBackOff:
                        description: Rolls nodes.
                        properties:
                          maxContainerRestartPeriod:
                            description: Rolls nodes.
                            type: string
                        type: object
                      evictionMaxPodGracePeriodSeconds:
                        description: Rolls nodes.
                        format: int32
                        type: integer
                      evictionMinimumReclaim:
                        description: Rolls nodes.
                        properties:
                          imagefsAvailable:
                            description: Rolls nodes.
                            type: string
                          imagefsInodesFree:
                            description: Rolls nodes.
                            type: string
                          memoryAvailable:
                            description: Rolls nodes.
                            type: string
                          nodefsAvailable:
                            description: Rolls nodes.
                            type: string
                          nodefsInodesFree:
                            description: Rolls nodes.
                            type: string
                          pidAvailable:
                            description: Rolls nodes.
                            type: string
                        type: object
                      evictionSoft:
                        description: Rolls nodes.
                        properties:
                          imagefsAvailable:
                            description: Rolls nodes.
                            type: string
                          imagefsInodesFree:
                            description: Rolls nodes.
                            type: string
                          memoryAvailable:
                            description: Rolls nodes.
                            type: string
                          nodefsAvailable:
                            description: Rolls nodes.
                            type: string
                          nodefsInodesFree:
                            description: Rolls nodes.
                            type: string
                          pidAvailable:
                            description: Rolls nodes.
                            type: string
                        type: object
                      evictionSoftGracePeriod:
                        description: Rolls nodes.
                        properties:
                          imagefsAvailable:
                            description: Rolls nodes.
                            type: string
                          imagefsInodesFree:
                            description: Rolls nodes.
                            type: string
                          memoryAvailable:
                            description: Rolls nodes.
                            type: string
                          nodefsAvailable:
                            description: Rolls nodes.
                            type: string
                          nodefsInodesFree:
                            description: Rolls nodes.
                            type: string
                          pidAvailable:
                            description: Rolls nodes.
                            type: string
                        type: object
                      imageGcHighThresholdPercent:
                        description: Rolls nodes.
                        format: int32
                        type: integer
                      imageGcLowThresholdPercent:
                        description: Rolls nodes.
                        format: int32
                        type: integer
                      imageMaximumGcAge:
                        description: Rolls nodes.
                        type: string
                      imageMinimumGcAge:
                        description: Rolls nodes.
                        type: string
                      insecureKubeletReadonlyPortEnabled:
                        description: Rolls nodes.
                        type: boolean
                      maxParallelImagePulls:
                        description: Rolls nodes.
                        format: int32
                        type: integer
                      memoryManager:
                        description: Rolls nodes.
                        properties:
                          policy:
                            description: Rolls nodes.
                            type: string
                        type: object
                      podPidsLimit:
                        description: Rolls nodes.
                        pattern: ^-?[0-9]+$
                        x-kubernetes-int-or-string: true
                      reservedResourcesConfig:
                        description: Rolls nodes.
                        properties:
                          cpuReservedMillicore:
                            description: Rolls nodes.
                            pattern: ^-?[0-9]+$
                            x-kubernetes-int-or-string: true
                          memoryReservedMib:
                            description: Rolls nodes.
                            pattern: ^-?[0-9]+$
                            x-kubernetes-int-or-string: true
                        type: object
                      reservedSystemCpus:
                        description: Rolls nodes.
                        type: string
                      shutdownGracePeriodCriticalPodsSeconds:
                        description: Rolls nodes.
                        format: int32
                        type: integer
                      shutdownGracePeriodSeconds:
                        description: Rolls nodes.
                        format: int32
                        type: integer
                      singleProcessOomKill:
                        description: Rolls nodes.
                        type: boolean
                      topologyManager:
                        description: Rolls nodes.
                        properties:
                          policy:
                            description: Rolls nodes.
                            type: string
                          scope:
                            description: Rolls nodes.
                            type: string
                        type: object
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Kubernetes labels on each node. Owned whole; `{}` clears them. Updates in place.
                    type: object
                    x-kubernetes-map-type: atomic
                  linuxNodeConfig:
                    description: Kernel, cgroup and swap options. Rolls nodes.
                    properties:
                      accurateTimeConfig:
                        description: Rolls nodes.
                        properties:
                          enablePtpKvmTimeSync:
                            description: Rolls nodes.
                            type: boolean
                        type: object
                      additionalEtcHosts:
                        description: Rolls nodes.
                        items:
                          properties:
                            host:
                              description: Rolls nodes.
                              type: string
                            ip:
                              description: Rolls nodes.
                              type: string
                          type: object
                        type: array
                      additionalEtcResolvConf:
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
                      additionalEtcSystemdResolvedConf:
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
                      cgroupMode:
                        description: Rolls nodes.
                        enum:
                        - CGROUP_MODE_UNSPECIFIED
                        - CGROUP_MODE_V1
                        - CGROUP_MODE_V2
                        type: string
                      customNodeInit:
                        description: Rolls nodes.
                        properties:
                          initScript:
                            description: Rolls nodes.
                            properties:
                              args:
                                description: Rolls nodes.
                                items:
                                  type: string
                                type: array
                              gcpSecretManagerSecretUri:
                                description: Rolls nodes.
                                type: string
                              gcsGeneration:
                                description: Rolls nodes.
                                pattern: ^-?[0-9]+$
                                x-kubernetes-int-or-string: true
                              gcsUri:
                                description: Rolls nodes.
                                type: string
                            type: object
                        type: object
                      diskIoScheduler:
                        description: Rolls nodes.
                        properties:
                          nodeAttachedDiskIoScheduler:
                            description: Rolls nodes.
                            type: string
                          nodeSystemIoScheduler:
                            description: Rolls nodes.
                            type: string
                        type: object
                      hugepages:
                        description: Rolls nodes.
                        properties:
                          hugepageSize1g:
                            description: Rolls nodes.
                            format: int32
                            type: integer
                          hugepageSize2m:
                            description: Rolls nodes.
                            format: int32
                            type: integer
                        type: object
                      kernelOverrides:
                        description: Rolls nodes.
                        properties:
                          kernelCommandlineOverrides:
                            description: Rolls nodes.
                            properties:
                              initOnAlloc:
                                description: Rolls nodes.
                                enum:
                                - INIT_ON_ALLOC_UNSPECIFIED
                                - INIT_ON_ALLOC_OFF
                                type: string
                              specRstackOverflow:
                                description: Rolls nodes.
                                enum:
                                - SPEC_RSTACK_OVERFLOW_UNSPECIFIED
                                - SPEC_RSTACK_OVERFLOW_OFF
                                type: string
                            type: object
                          lruGen:
                            description: Rolls nodes.
                            properties:
                              enabled:
                                description: Rolls nodes.
                                type: boolean
                              minTtlMs:
                                description: Rolls nodes.
                                format: int32
                                type: integer
                            type: object
                        type: object
                      nodeKernelModuleLoading:
                        description: Rolls nodes.
                        properties:
                          policy:
                            description: Rolls nodes.
                            enum:
                            - POLICY_UNSPECIFIED
                            - ENFORCE_SIGNED_MODULES
                            - DO_NOT_ENFORCE_SIGNED_MODULES
                            type: string
                        type: object
                      nodeVfioConfig:
                        description: Rolls nodes.
                        properties:
                          dmaEntryLimit:
                            description: Rolls nodes.
                            format: int32
                            type: integer
                        type: object
                      swapConfig:
                        description: Rolls nodes.
                        properties:
                          bootDiskProfile:
                            description: Rolls nodes.
                            properties:
                              swapSizeGib:
                                description: Rolls nodes.
                                pattern: ^-?[0-9]+$
                                x-kubernetes-int-or-string: true
                              swapSizePercent:
                                description: Rolls nodes.
                                format: int32
                                type: integer
                            type: object
                          dedicatedLocalSsdProfile:
                            description: Rolls nodes.
                            properties:
                              diskCount:
                                description: Rolls nodes.
                                pattern: ^-?[0-9]+$
                                x-kubernetes-int-or-string: true
                            type: object
                          enabled:
                            description: Rolls nodes.
                            type: boolean
                          encryptionConfig:
                            description: Rolls nodes.
                            properties:
                              disabled:
                                description: Rolls nodes.
                                type: boolean
                            type: object
                          ephemeralLocalSsdProfile:
                            description: Rolls nodes.
                            properties:
                              swapSizeGib:
                                description: Rolls nodes.
                                pattern: ^-?[0-9]+$
                                x-kubernetes-int-or-string: true
                              swapSizePercent:
                                description: Rolls nodes.
                                format: int32
                                type: integer
                            type: object
                        type: object
                      sysctls:
                        additionalProperties:
                          type: string
                        description: Rolls nodes.
                        type: object
                        x-kubernetes-map-type: atomic
                      timeZone:
                        description: Rolls nodes.
                        type: string
                      transparentHugepageDefrag:
                        description: Rolls nodes.
                        enum:
                        - TRANSPARENT_HUGEPAGE_DEFRAG_UNSPECIFIED
                        - TRANSPARENT_HUGEPAGE_DEFRAG_ALWAYS
                        - TRANSPARENT_HUGEPAGE_DEFRAG_DEFER
                        - TRANSPARENT_HUGEPAGE_DEFRAG_DEFER_WITH_MADVISE
                        - TRANSPARENT_HUGEPAGE_DEFRAG_MADVISE
                        - TRANSPARENT_HUGEPAGE_DEFRAG_NEVER
                        type: string
                      transparentHugepageEnabled:
                        description: Rolls nodes.
                        enum:
                        - TRANSPARENT_HUGEPAGE_ENABLED_UNSPECIFIED
                        - TRANSPARENT_HUGEPAGE_ENABLED_ALWAYS
                        - TRANSPARENT_HUGEPAGE_ENABLED_MADVISE
                        - TRANSPARENT_HUGEPAGE_ENABLED_NEVER
                        type: string
                    type: object
                  localNvmeSsdBlockConfig:
                    description: Fixed at creation.
                    properties:
                      localSsdCount:
                        description: Fixed at creation.
                        format: int32
                        type: integer
                    type: object
                  localSsdCount:
                    description: Fixed at creation.
                    format: int32
                    type: integer
                  localSsdEncryptionMode:
                    description: Fixed at creation.
                    enum:
                    - LOCAL_SSD_ENCRYPTION_MODE_UNSPECIFIED
                    - STANDARD_ENCRYPTION
                    - EPHEMERAL_KEY_ENCRYPTION
                    type: string
                  loggingConfig:
                    description: Rolls nodes.
                    properties:
                      variantConfig:
                        description: Rolls nodes.
                        properties:
                          variant:
                            description: Rolls nodes.
                            enum:
                            - VARIANT_UNSPECIFIED
                            - DEFAULT
                            - MAX_THROUGHPUT
                            type: string
                        type: object
                    type: object
                  machineType:
                    description: The Compute machine type, such as `n2-standard-4`. Rolls nodes.
                    type: string
                  maxRunDuration:
                    description: Rolls nodes.
                    pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Compute metadata on each VM. Fixed at creation.
                    type: object
                    x-kubernetes-map-type: atomic
                  minCpuPlatform:
                    description: Fixed at creation.
                    type: string
                  nodeGroup:
                    description: Fixed at creation.
                    type: string
                  nodeImageConfig:
                    description: Rolls nodes.
                    properties:
                      image:
                        description: Rolls nodes.
                        type: string
                      imageProject:
                        description: Rolls nodes.
                        type: string
                    type: object
                  oauthScopes:
                    description: The API scopes of the nodes' service account, as full URLs. Fixed at creation.
                    items:
                      type: string
                    type: array
                  preemptible:
                    description: The older form of Spot VMs. Fixed at creation.
                    type: boolean
                  reservationAffinity:
                    description: Which Compute reservations the nodes draw on. Fixed at creation.
                    properties:
                      consumeReservationType:
                        description: Fixed at creation.
                        enum:
                        - UNSPECIFIED
                        - NO_RESERVATION
                        - ANY_RESERVATION
                        - SPECIFIC_RESERVATION
                        - ANY_RESERVATION_THEN_FAIL
                        type: string
                      key:
                        description: Fixed at creation.
                        type: string
                      values:
                        description: Fixed at creation.
                        items:
                          type: string
                        type: array
                    type: object
                  resourceLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      Google Cloud labels on each VM. Owned whole, apart from `goog-` keys. Rolls
                      nodes.
                    type: object
                    x-kubernetes-map-type: atomic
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
                  sandboxConfig:
                    description: Runs pods under gVisor. Fixed at creation.
                    properties:
                      type:
                        description: Fixed at creation.
                        enum:
                        - UNSPECIFIED
                        - GVISOR
                        - MICROVM
                        type: string
                    type: object
                  secondaryBootDiskUpdateStrategy:
                    description: "Fixed: sent at creation and not compared afterwards."
                    type: object
                  secondaryBootDisks:
                    description: Fixed at creation.
                    items:
                      properties:
                        diskImage:
                          description: Fixed at creation.
                          type: string
                        mode:
                          description: Fixed at creation.
                          enum:
                          - MODE_UNSPECIFIED
                          - CONTAINER_IMAGE_CACHE
                          type: string
                      type: object
                    type: array
                  serviceAccount:
                    description: The Google service account that nodes run as. Fixed at creation.
                    type: string
                  shieldedInstanceConfig:
                    description: Secure boot and integrity monitoring. Fixed at creation.
                    properties:
                      enableIntegrityMonitoring:
                        description: Fixed at creation.
                        type: boolean
                      enableSecureBoot:
                        description: Fixed at creation.
                        type: boolean
                    type: object
                  soleTenantConfig:
                    description: Fixed at creation.
                    properties:
                      minNodeCpus:
                        description: Fixed at creation.
                        format: int32
                        type: integer
                      nodeAffinities:
                        description: Fixed at creation.
                        items:
                          properties:
                            key:
                              description: Fixed at creation.
                              type: string
                            operator:
                              description: Fixed at creation.
                              enum:
                              - OPERATOR_UNSPECIFIED
                              - IN
                              - NOT_IN
                              type: string
                            values:
                              description: Fixed at creation.
                              items:
                                type: string
                              type: array
                          type: object
                        type: array
                    type: object
                  spot:
                    description: Uses Spot VMs. Such a pool is created after its cluster. Fixed at creation.
                    type: boolean
                  storagePools:
                    description: Rolls nodes.
                    items:
                      type: string
                    type: array
                  tags:
                    description: >-
                      Network tags, for firewall rules. Owned whole; `[]` clears them. Updates in
                      place.
                    items:
                      type: string
                    type: array
                  taintConfig:
                    description: Updates in place.
                    properties:
                      architectureTaintBehavior:
                        description: Updates in place.
                        enum:
                        - ARCHITECTURE_TAINT_BEHAVIOR_UNSPECIFIED
                        - NONE
                        - ARM
                        type: string
                    type: object
                  taints:
                    description: >-
                      Kubernetes taints on each node. Owned whole, apart from those that GKE adds.
                      Updates in place.
                    items:
                      properties:
                        effect:
                          description: Updates in place.
                          enum:
                          - EFFECT_UNSPECIFIED
                          - NO_SCHEDULE
                          - PREFER_NO_SCHEDULE
                          - NO_EXECUTE
                          type: string
                        key:
                          description: Updates in place.
                          type: string
                        value:
                          description: Updates in place.
                          type: string
                      type: object
                    type: array
                  windowsNodeConfig:
                    description: Rolls nodes.
                    properties:
                      osVersion:
                        description: Rolls nodes.
                        enum:
                        - OS_VERSION_UNSPECIFIED
                        - OS_VERSION_LTSC2019
                        - OS_VERSION_LTSC2022
                        type: string
                    type: object
                  workloadMetadataConfig:
                    description: "`GKE_METADATA` gives pods Workload Identity, which the cluster must have on. Rolls nodes."
                    properties:
                      mode:
                        description: Rolls nodes.
                        enum:
                        - MODE_UNSPECIFIED
                        - GCE_METADATA
                        - GKE_METADATA
                        type: string
                    type: object
                type: object
              deletionPolicy:
                description: "What deleting this object does to the pool. Delete also needs the annotation gke-operator.dev/confirm-deletion: \"true\". Default: Orphan."
                enum:
                - Orphan
                - Delete
                type: string
              downgradeFrom:
                description: A full version. A pool that runs exactly this moves down to version.
                maxLength: 64
                type: string
                x-kubernetes-validations:
                - message: must be a full version, such as "1.33.5-gke.1201000"
                  rule: self.matches(r'^v?[0-9]{1,9}\.[0-9]{1,9}\.[0-9]{1,9}-gke\.[0-9]{1,9}$')
              initialNodeCount:
                description: "Nodes in each zone at creation. Default: nodeCount, else the autoscaling minimum, else 1."
                format: int32
                minimum: 0.0
                type: integer
              locations:
                description: The pool's zones. If omitted, the cluster's. Rolls nodes.
                items:
                  type: string
                type: array
              maintenancePolicy:
                description: >-
                  Holds the pool at its version until the end of support. It then stops following
                  the control plane. Updates in place.
                properties:
                  exclusionUntilEndOfSupport:
                    description: Updates in place.
                    properties:
                      enabled:
                        description: Updates in place.
                        type: boolean
                    type: object
                type: object
              management:
                description: "GKE's own repairs and upgrades. `autoUpgrade: false` does not stop the pool from following. Updates in place."
                properties:
                  autoRepair:
                    description: Updates in place.
                    type: boolean
                  autoUpgrade:
                    description: Updates in place.
                    type: boolean
                type: object
              maxPodsConstraint:
                description: The most pods on a node. Fixed at creation.
                properties:
                  maxPodsPerNode:
                    description: Fixed at creation.
                    pattern: ^-?[0-9]+$
                    x-kubernetes-int-or-string: true
                type: object
              name:
                description: "The pool's name in GKE. Immutable. Default: metadata.name."
                maxLength: 253
                type: string
              networkConfig:
                description: >-
                  The pool's own pod range, subnetwork and extra interfaces. What a change does
                  depends on the field.
                properties:
                  acceleratorNetworkProfile:
                    description: Fixed at creation.
                    type: string
                  additionalNodeNetworkConfigs:
                    description: Fixed at creation.
                    items:
                      properties:
                        network:
                          description: Fixed at creation.
                          type: string
                        subnetwork:
                          description: Fixed at creation.
                          type: string
                      type: object
                    type: array
                  additionalPodNetworkConfigs:
                    description: Fixed at creation.
                    items:
                      properties:
                        maxPodsPerNode:
                          description: Fixed at creation.
                          properties:
                            maxPodsPerNode:
                              description: Fixed at creation.
                              pattern: ^-?[0-9]+$
                              x-kubernetes-int-or-string: true
                          type: object
                        networkAttachment:
                          description: Fixed at creation.
                          type: string
                        secondaryPodRange:
                          description: Fixed at creation.
                          type: string
                        subnetwork:
                          description: Fixed at creation.
                          type: string
                      type: object
                    type: array
                  createPodRange:
                    description: "Fixed: sent at creation and not compared afterwards."
                    type: boolean
                  datapathProvider:
                    description: Rolls nodes.
                    enum:
                    - DATAPATH_PROVIDER_UNSPECIFIED
                    - LEGACY_DATAPATH
                    - ADVANCED_DATAPATH
                    - MIGRATE_TO_ADVANCED_DATAPATH
                    - MIGRATE_TO_LEGACY_DATAPATH
                    type: string
                  enablePrivateNodes:
                    description: The nodes get no public addresses. Rolls nodes.
                    type: boolean
                  network:
                    description: Fixed at creation.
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
                  podCidrOverprovisionConfig:
                    description: Fixed at creation.
                    properties:
                      disable:
                        description: Fixed at creation.
                        type: boolean
                    type: object
                  podIpv4CidrBlock:
                    description: Fixed at creation.
                    type: string
                  podRange:
                    description: The secondary range for this pool's pods. Fixed at creation.
                    type: string
                  subnetwork:
                    description: Fixed at creation.
                    type: string
                type: object
              nodeCount:
                description: Nodes in each zone, enforced. Not together with autoscaling.
                format: int32
                minimum: 0.0
                type: integer
              nodeDrainConfig:
                description: How long a drain waits for pods and disruption budgets. Updates in place.
                properties:
                  graceTerminationDuration:
                    description: Updates in place.
                    pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                    type: string
                  pdbTimeoutDuration:
                    description: Updates in place.
                    pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                    type: string
                  respectPdbDuringNodePoolDeletion:
                    description: Updates in place.
                    type: boolean
                type: object
              placementPolicy:
                description: Places nodes close together, or in a TPU topology. Fixed at creation.
                properties:
                  policyName:
                    description: Fixed at creation.
                    type: string
                  tpuTopology:
                    description: Fixed at creation.
                    type: string
                  type:
                    description: Fixed at creation.
                    enum:
                    - TYPE_UNSPECIFIED
                    - COMPACT
                    type: string
                type: object
              queuedProvisioning:
                description: Nodes arrive all at once, through ProvisioningRequests. Rolls nodes.
                properties:
                  enabled:
                    description: Rolls nodes.
                    type: boolean
                type: object
              replacement:
                description: "What a change that GKE cannot make in place leads to. Default: Never, which stalls."
                enum:
                - Never
                - CreateBeforeDelete
                type: string
              rolloutOrder:
                description: "Pools with a lower number roll first; ties go by name. Default: 0."
                format: int32
                type: integer
              upgradeSettings:
                description: How nodes are replaced in a roll. Updates in place.
                properties:
                  blueGreenSettings:
                    description: Batches and soak times of a blue-green roll. Updates in place.
                    properties:
                      autoscaledRolloutPolicy:
                        description: Updates in place.
                        properties:
                          waitForDrainDuration:
                            description: Updates in place.
                            pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                            type: string
                        type: object
                      nodePoolSoakDuration:
                        description: Updates in place.
                        pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                        type: string
                      standardRolloutPolicy:
                        description: Updates in place.
                        properties:
                          batchNodeCount:
                            description: Updates in place.
                            format: int32
                            type: integer
                          batchPercentage:
                            description: Updates in place.
                            type: number
                          batchSoakDuration:
                            description: Updates in place.
                            pattern: ^[0-9]+(\.[0-9]{1,9})?s$
                            type: string
                        type: object
                    type: object
                  maxSurge:
                    description: Extra nodes during a roll. Updates in place.
                    format: int32
                    type: integer
                  maxUnavailable:
                    description: Nodes that may be missing during a roll. Updates in place.
                    format: int32
                    type: integer
                  strategy:
                    description: >-
                      SURGE replaces a few nodes at a time; BLUE_GREEN keeps the old ones until the
                      new have soaked. Updates in place.
                    enum:
                    - NODE_POOL_UPDATE_STRATEGY_UNSPECIFIED
                    - BLUE_GREEN
                    - SURGE
                    - SHORT_LIVED
                    type: string
                type: object
              version:
                description: "A floor, in quotes, at which the operator holds the pool. Unset: follow the control plane."
                maxLength: 64
                type: string
                x-kubernetes-validations:
                - message: >-
                    must be a version such as "1.33", "1.33.5", "1.33.5-gke.1201000" or "latest",
                    in quotes
                  rule: >-
                    self.matches(r'^(|-|latest|v?[0-9]{1,9}\.[0-9]{1,9}(\.[0-9]{1,9}(-gke\.[0-9]{1,9})?)?)$')
            required:
            - clusterRef
            type: object
            x-kubernetes-validations:
            - fieldPath: .downgradeFrom
              message: downgradeFrom needs a numbered version to move down to
              rule: "!has(self.downgradeFrom) || (has(self.version) && !(self.version in ['', '-', 'latest']))"
            - fieldPath: .nodeCount
              message: "nodeCount cannot be enforced on an autoscaled pool: use initialNodeCount, or set autoscaling.enabled to false"
              rule: "!(has(self.nodeCount) && has(self.autoscaling) && (has(self.autoscaling.enabled) ? self.autoscaling.enabled : has(self.autoscaling.minNodeCount) || has(self.autoscaling.maxNodeCount) || has(self.autoscaling.totalMinNodeCount) || has(self.autoscaling.totalMaxNodeCount)))"
          status:
            default:
              observedGeneration: -1
            description: What the operator last saw in GKE, and what it is doing.
            properties:
              claimed:
                description: >-
                  Whether this object has created or taken on a pool. If not, deleting it needs
                  no call to GKE.
                type: boolean
              conditions:
                description: Ready, Converged, Available, Reconciling and Stalled.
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
              observedGeneration:
                description: The generation that the conditions speak of; -1 until the operator has looked.
                format: int64
                type: integer
              operations:
                description: Running operations on this pool, whoever started them.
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
              poolName:
                description: The pool's name in GKE, which gains a suffix when the pool is replaced.
                type: string
              targetVersion:
                description: Where the plan takes the pool.
                type: string
              version:
                type: string
            type: object
        required:
        - spec
        title: GkeNodePool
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
        - fieldPath: .spec.name
          message: this name is reserved
          rule: "(has(self.spec.name) ? self.spec.name : self.metadata.name) != 'gke-operator-bootstrap'"
    selectableFields:
    - jsonPath: .spec.clusterRef.name
    served: true
    storage: true
    subresources:
      status: {}
