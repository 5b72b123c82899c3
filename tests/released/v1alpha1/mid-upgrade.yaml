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
  method: PUT
  path: projects/p/locations/us-east4-a/clusters/c
  time: '2027-01-04T13:01:00.01Z'
- body:
    nodeVersion: 1.33.13-gke.1109000
  method: PUT
  path: projects/p/locations/us-east4-a/clusters/c/nodePools/a
  time: '2027-01-04T13:12:00.02Z'
objects:
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeCluster
  metadata:
    annotations:
      gke-operator.dev/approve: pde4506c6643
    creationTimestamp: '2027-01-04T12:00:00Z'
    finalizers:
    - gke-operator.dev/delete
    generation: 2
    name: c
    namespace: platform
    resourceVersion: '29'
    uid: uid-0
  spec:
    deletionPolicy: Delete
    location: us-east4-a
    project: p
    releaseChannel:
      channel: REGULAR
    rollout:
      approval: Manual
    version: '1.33'
  status:
    channel: REGULAR
    conditions:
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Running: upgrade pool a to 1.33.13-gke.1109000; 1 more step (operation-1799068320020-08d12e6b-76c8-4d11-a08d-000000000002)'
      observedGeneration: 2
      reason: Upgrading
      status: 'False'
      type: Ready
    - lastTransitionTime: '2027-01-04T13:01:00Z'
      message: 'Running: upgrade pool a to 1.33.13-gke.1109000 (operation-1799068320020-08d12e6b-76c8-4d11-a08d-000000000002)'
      observedGeneration: 2
      reason: Upgrading
      status: 'False'
      type: Converged
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: The control plane is serving
      observedGeneration: 2
      reason: Serving
      status: 'True'
      type: Available
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Running: upgrade pool a to 1.33.13-gke.1109000; 1 more step (operation-1799068320020-08d12e6b-76c8-4d11-a08d-000000000002)'
      observedGeneration: 2
      reason: Upgrading
      status: 'True'
      type: Reconciling
    - lastTransitionTime: '2027-01-04T12:00:00Z'
      message: ''
      observedGeneration: 2
      reason: AsExpected
      status: 'False'
      type: Stalled
    controlPlaneVersion: 1.33.13-gke.1109000
    endpoint: 203.0.113.10
    memory:
      attempts:
      - action: UpgradePool
        context: 2c64d956
        impact: Nodes
        operation: operation-1799068320020-08d12e6b-76c8-4d11-a08d-000000000002
        parts:
        - 8c97c6ccaa84
        pool: a
        since: '2027-01-04T13:12:00.02Z'
        state: Running
        summary: upgrade pool a to 1.33.13-gke.1109000
        version: 1.33.13-gke.1109000
      claimed: true
      clusterId: daa66d2c7ddf743fdaa66d2c7ddf743fdaa66d2c7ddf743fdaa66d2c7ddf743f
      converged:
      - since: '2027-01-04T12:06:02.03Z'
        version: 1.32.11-gke.1211000
      grants:
        pde4506c6643:
        - 8c97c6ccaa84
        - 37fd0c3ac182
        - 228aca300b23
      operationsSeenUntil: '2027-01-04T13:12:00.01Z'
    nodePools:
    - managed: true
      name: a
      version: 1.32.11-gke.1211000
    - managed: true
      name: b
      version: 1.32.11-gke.1211000
    observedGeneration: 2
    oldestNodeVersion: 1.32.11-gke.1211000
    operations:
    - name: operation-1799068320020-08d12e6b-76c8-4d11-a08d-000000000002
      startTime: '2027-01-04T13:12:00Z'
      target: nodePool/a
      type: UPGRADE_NODES
    plan:
      id: pcadfe50c3b4
      steps:
      - action: UpgradePool
        from: 1.32.11-gke.1211000
        impact: Nodes
        target: nodePool/a
        to: 1.33.13-gke.1109000
        waitingFor: its operation, operation-1799068320020-08d12e6b-76c8-4d11-a08d-000000000002
      - action: UpgradePool
        from: 1.32.11-gke.1211000
        impact: Nodes
        target: nodePool/b
        to: 1.33.13-gke.1109000
        waitingFor: the roll of pool a
      - action: UpdatePool
        from: 'config.machineType: e2-medium'
        impact: Nodes
        target: nodePool/b
        to: 'config.machineType: n2-standard-4'
        waitingFor: the roll of pool a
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
    resourceVersion: '30'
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
      message: 'Running: upgrade pool a to 1.33.13-gke.1109000 (operation-1799068320020-08d12e6b-76c8-4d11-a08d-000000000002)'
      observedGeneration: 1
      reason: Upgrading
      status: 'False'
      type: Ready
    - lastTransitionTime: '2027-01-04T13:12:00Z'
      message: 'Running: upgrade pool a to 1.33.13-gke.1109000 (operation-1799068320020-08d12e6b-76c8-4d11-a08d-000000000002)'
      observedGeneration: 1
      reason: Upgrading
      status: 'False'
      type: Converged
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: The pool is serving
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Available
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Running: upgrade pool a to 1.33.13-gke.1109000 (operation-1799068320020-08d12e6b-76c8-4d11-a08d-000000000002)'
      observedGeneration: 1
      reason: Upgrading
      status: 'True'
      type: Reconciling
    - lastTransitionTime: '2027-01-04T12:00:00Z'
      message: ''
      observedGeneration: 1
      reason: AsExpected
      status: 'False'
      type: Stalled
    observedGeneration: 1
    operations:
    - name: operation-1799068320020-08d12e6b-76c8-4d11-a08d-000000000002
      startTime: '2027-01-04T13:12:00Z'
      target: nodePool/a
      type: UPGRADE_NODES
    poolName: a
    targetVersion: 1.33.13-gke.1109000
    version: 1.32.11-gke.1211000
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeNodePool
  metadata:
    creationTimestamp: '2027-01-04T12:00:00Z'
    generation: 2
    name: b
    namespace: platform
    resourceVersion: '31'
    uid: uid-2
  spec:
    clusterRef:
      name: c
    config:
      machineType: n2-standard-4
    nodeCount: 1
  status:
    claimed: true
    conditions:
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Next: upgrade pool b to 1.33.13-gke.1109000. Waiting for the roll of pool a'
      observedGeneration: 2
      reason: WaitingForPool
      status: 'False'
      type: Ready
    - lastTransitionTime: '2027-01-04T13:12:00Z'
      message: 'Next: upgrade pool b to 1.33.13-gke.1109000. Waiting for the roll of pool a'
      observedGeneration: 2
      reason: WaitingForPool
      status: 'False'
      type: Converged
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: The pool is serving
      observedGeneration: 2
      reason: Serving
      status: 'True'
      type: Available
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Next: upgrade pool b to 1.33.13-gke.1109000. Waiting for the roll of pool a'
      observedGeneration: 2
      reason: WaitingForPool
      status: 'True'
      type: Reconciling
    - lastTransitionTime: '2027-01-04T12:00:00Z'
      message: ''
      observedGeneration: 2
      reason: AsExpected
      status: 'False'
      type: Stalled
    observedGeneration: 2
    poolName: b
    targetVersion: 1.33.13-gke.1109000
    version: 1.32.11-gke.1211000
operations:
- operation-1799064002020-8ff34785-799e-4cbd-a8ff-000000000000
- operation-1799067660010-cc623af8-7833-44e7-acc6-000000000001
- operation-1799068320020-08d12e6b-76c8-4d11-a08d-000000000002
time: '2027-01-04T13:21:00Z'
