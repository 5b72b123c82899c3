# Stored by commit 33eca84, with the writes that it had sent to the emulator. Do not edit.
calls:
- body:
    cluster:
      initialClusterVersion: 1.32.11-gke.1211000
      name: c
      nodePools:
      - initialNodeCount: 1
        name: a
        version: 1.32.11-gke.1211000
      - initialNodeCount: 1
        name: b
        version: 1.32.11-gke.1211000
      releaseChannel:
        channel: REGULAR
      resourceLabels:
        gke-operator-owner: platform_c_3f42545a8f78
  method: POST
  path: projects/p/locations/us-east4-a/clusters
  time: '2027-01-04T12:00:02.02Z'
- body:
    update:
      desiredMasterVersion: 1.33.13-gke.1109000
      desiredRollbackSafeUpgrade:
        controlPlaneSoakDuration: 21600s
  method: PUT
  path: projects/p/locations/us-east4-a/clusters/c
  time: '2027-01-04T13:00:00.01Z'
objects:
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeCluster
  metadata:
    creationTimestamp: '2027-01-04T12:00:00Z'
    finalizers:
    - gke-operator.dev/delete
    generation: 2
    name: c
    namespace: platform
    resourceVersion: '23'
    uid: uid-0
  spec:
    deletionPolicy: Delete
    location: us-east4-a
    project: p
    releaseChannel:
      channel: REGULAR
    rollbackSafeUpgrade:
      controlPlaneSoakDuration: 21600s
    version: '1.33'
  status:
    channel: REGULAR
    conditions:
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Next: upgrade pool a to 1.33.13-gke.1109000. Waiting for the control plane''s soak to end at 2027-01-04T19:11:00Z'
      observedGeneration: 2
      reason: WaitingForSoak
      status: 'False'
      type: Ready
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Next: upgrade pool a to 1.33.13-gke.1109000. Waiting for the control plane''s soak to end at 2027-01-04T19:11:00Z'
      observedGeneration: 2
      reason: WaitingForSoak
      status: 'False'
      type: Converged
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: The control plane is serving
      observedGeneration: 2
      reason: Serving
      status: 'True'
      type: Available
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Next: upgrade pool a to 1.33.13-gke.1109000. Waiting for the control plane''s soak to end at 2027-01-04T19:11:00Z'
      observedGeneration: 2
      reason: WaitingForSoak
      status: 'True'
      type: Reconciling
    - lastTransitionTime: '2027-01-04T12:00:00Z'
      message: ''
      observedGeneration: 2
      reason: AsExpected
      status: 'False'
      type: Stalled
    controlPlaneVersion: 1.33.13-gke.1109000
    emulatedVersion: '1.32'
    endpoint: 203.0.113.10
    memory:
      claimed: true
      clusterId: daa66d2c7ddf743fdaa66d2c7ddf743fdaa66d2c7ddf743fdaa66d2c7ddf743f
      converged:
      - since: '2027-01-04T12:06:02.03Z'
        version: 1.32.11-gke.1211000
      operationsSeenUntil: '2027-01-04T13:11:00.01Z'
    nodePools:
    - managed: true
      name: a
      version: 1.32.11-gke.1211000
    - managed: true
      name: b
      version: 1.32.11-gke.1211000
    observedGeneration: 2
    oldestNodeVersion: 1.32.11-gke.1211000
    outlook:
      autoUpgradeStatus:
      - UPGRADE_PAUSED
      endOfSupport: '2028-01-01T00:00:00Z'
      pausedReasons:
      - SYSTEM_CONFIG
    plan:
      id: p9e97157109e
      steps:
      - action: UpgradePool
        from: 1.32.11-gke.1211000
        impact: Nodes
        target: nodePool/a
        to: 1.33.13-gke.1109000
        waitingFor: the control plane's soak to end at 2027-01-04T19:11:00Z
      - action: UpgradePool
        from: 1.32.11-gke.1211000
        impact: Nodes
        target: nodePool/b
        to: 1.33.13-gke.1109000
        waitingFor: the control plane's soak to end at 2027-01-04T19:11:00Z
    targetVersion: 1.33.13-gke.1109000
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeNodePool
  metadata:
    creationTimestamp: '2027-01-04T12:00:00Z'
    finalizers:
    - gke-operator.dev/delete
    generation: 1
    name: a
    namespace: platform
    resourceVersion: '24'
    uid: uid-1
  spec:
    clusterRef:
      name: c
    deletionPolicy: Delete
    nodeCount: 1
  status:
    claimed: true
    conditions:
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Next: upgrade pool a to 1.33.13-gke.1109000. Waiting for the control plane''s soak to end at 2027-01-04T19:11:00Z'
      observedGeneration: 1
      reason: WaitingForSoak
      status: 'False'
      type: Ready
    - lastTransitionTime: '2027-01-04T13:11:00Z'
      message: 'Next: upgrade pool a to 1.33.13-gke.1109000. Waiting for the control plane''s soak to end at 2027-01-04T19:11:00Z'
      observedGeneration: 1
      reason: WaitingForSoak
      status: 'False'
      type: Converged
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: The pool is serving
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Available
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Next: upgrade pool a to 1.33.13-gke.1109000. Waiting for the control plane''s soak to end at 2027-01-04T19:11:00Z'
      observedGeneration: 1
      reason: WaitingForSoak
      status: 'True'
      type: Reconciling
    - lastTransitionTime: '2027-01-04T12:00:00Z'
      message: ''
      observedGeneration: 1
      reason: AsExpected
      status: 'False'
      type: Stalled
    observedGeneration: 1
    poolName: a
    targetVersion: 1.33.13-gke.1109000
    version: 1.32.11-gke.1211000
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeNodePool
  metadata:
    creationTimestamp: '2027-01-04T12:00:00Z'
    generation: 1
    name: b
    namespace: platform
    resourceVersion: '25'
    uid: uid-2
  spec:
    clusterRef:
      name: c
    nodeCount: 1
  status:
    claimed: true
    conditions:
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Next: upgrade pool b to 1.33.13-gke.1109000. Waiting for the control plane''s soak to end at 2027-01-04T19:11:00Z'
      observedGeneration: 1
      reason: WaitingForSoak
      status: 'False'
      type: Ready
    - lastTransitionTime: '2027-01-04T13:11:00Z'
      message: 'Next: upgrade pool b to 1.33.13-gke.1109000. Waiting for the control plane''s soak to end at 2027-01-04T19:11:00Z'
      observedGeneration: 1
      reason: WaitingForSoak
      status: 'False'
      type: Converged
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: The pool is serving
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Available
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Next: upgrade pool b to 1.33.13-gke.1109000. Waiting for the control plane''s soak to end at 2027-01-04T19:11:00Z'
      observedGeneration: 1
      reason: WaitingForSoak
      status: 'True'
      type: Reconciling
    - lastTransitionTime: '2027-01-04T12:00:00Z'
      message: ''
      observedGeneration: 1
      reason: AsExpected
      status: 'False'
      type: Stalled
    observedGeneration: 1
    poolName: b
    targetVersion: 1.33.13-gke.1109000
    version: 1.32.11-gke.1211000
operations:
- operation-1799064002020-8ff34785-799e-4cbd-a8ff-000000000000
- operation-1799067600010-cc623af8-7833-44e7-acc6-000000000001
time: '2027-01-04T14:00:00Z'
