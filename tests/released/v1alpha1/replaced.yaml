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
    nodePool:
      config:
        diskSizeGb: 100
        diskType: pd-balanced
        imageType: COS_CONTAINERD
        machineType: e2-medium
        preemptible: true
      initialNodeCount: 1
      locations:
      - us-east4-a
      management:
        autoRepair: true
        autoUpgrade: true
      name: a-20d2d8355a
      upgradeSettings:
        maxSurge: 1
        strategy: SURGE
      version: 1.32.11-gke.1211000
  method: POST
  path: projects/p/locations/us-east4-a/clusters/c/nodePools
  time: '2027-01-04T13:00:00.01Z'
- body:
    nodeDrainConfig:
      respectPdbDuringNodePoolDeletion: true
  method: PUT
  path: projects/p/locations/us-east4-a/clusters/c/nodePools/a
  time: '2027-01-04T13:03:00.02Z'
- body: null
  method: DELETE
  path: projects/p/locations/us-east4-a/clusters/c/nodePools/a
  time: '2027-01-04T13:04:00.03Z'
objects:
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeCluster
  metadata:
    creationTimestamp: '2027-01-04T12:00:00Z'
    finalizers:
    - gke-operator.dev/delete
    generation: 1
    name: c
    namespace: platform
    resourceVersion: '28'
    uid: uid-0
  spec:
    deletionPolicy: Delete
    location: us-east4-a
    project: p
    releaseChannel:
      channel: REGULAR
    version: '1.32'
  status:
    channel: REGULAR
    conditions:
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: The control plane runs 1.32.11-gke.1211000
      observedGeneration: 1
      reason: UpToDate
      status: 'True'
      type: Ready
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: Every following pool runs the control plane's version
      observedGeneration: 1
      reason: Converged
      status: 'True'
      type: Converged
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: The control plane is serving
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Available
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: ''
      observedGeneration: 1
      reason: AsExpected
      status: 'False'
      type: Reconciling
    - lastTransitionTime: '2027-01-04T12:00:00Z'
      message: ''
      observedGeneration: 1
      reason: AsExpected
      status: 'False'
      type: Stalled
    controlPlaneVersion: 1.32.11-gke.1211000
    endpoint: 203.0.113.10
    memory:
      claimed: true
      clusterId: daa66d2c7ddf743fdaa66d2c7ddf743fdaa66d2c7ddf743fdaa66d2c7ddf743f
      converged:
      - since: '2027-01-04T12:06:02.03Z'
        version: 1.32.11-gke.1211000
      operationsSeenUntil: '2027-01-04T13:05:00.03Z'
    nodePools:
    - managed: true
      name: b
      version: 1.32.11-gke.1211000
    - managed: true
      name: a-20d2d8355a
      version: 1.32.11-gke.1211000
    observedGeneration: 1
    oldestNodeVersion: 1.32.11-gke.1211000
    targetVersion: 1.32.11-gke.1211000
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeNodePool
  metadata:
    creationTimestamp: '2027-01-04T12:00:00Z'
    finalizers:
    - gke-operator.dev/delete
    generation: 2
    name: a
    namespace: platform
    resourceVersion: '29'
    uid: uid-1
  spec:
    clusterRef:
      name: c
    config:
      preemptible: true
    deletionPolicy: Delete
    nodeCount: 1
    replacement: CreateBeforeDelete
  status:
    claimed: true
    conditions:
    - lastTransitionTime: '2027-01-04T13:05:00Z'
      message: The pool runs 1.32.11-gke.1211000
      observedGeneration: 2
      reason: UpToDate
      status: 'True'
      type: Ready
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: The pool runs the control plane's version
      observedGeneration: 2
      reason: Converged
      status: 'True'
      type: Converged
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: The pool is serving
      observedGeneration: 2
      reason: Serving
      status: 'True'
      type: Available
    - lastTransitionTime: '2027-01-04T13:05:00Z'
      message: ''
      observedGeneration: 2
      reason: AsExpected
      status: 'False'
      type: Reconciling
    - lastTransitionTime: '2027-01-04T12:00:00Z'
      message: ''
      observedGeneration: 2
      reason: AsExpected
      status: 'False'
      type: Stalled
    observedGeneration: 2
    poolName: a-20d2d8355a
    targetVersion: 1.32.11-gke.1211000
    version: 1.32.11-gke.1211000
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeNodePool
  metadata:
    creationTimestamp: '2027-01-04T12:00:00Z'
    generation: 1
    name: b
    namespace: platform
    resourceVersion: '17'
    uid: uid-2
  spec:
    clusterRef:
      name: c
    nodeCount: 1
  status:
    claimed: true
    conditions:
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: The pool runs 1.32.11-gke.1211000
      observedGeneration: 1
      reason: UpToDate
      status: 'True'
      type: Ready
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: The pool runs the control plane's version
      observedGeneration: 1
      reason: Converged
      status: 'True'
      type: Converged
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: The pool is serving
      observedGeneration: 1
      reason: Serving
      status: 'True'
      type: Available
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: ''
      observedGeneration: 1
      reason: AsExpected
      status: 'False'
      type: Reconciling
    - lastTransitionTime: '2027-01-04T12:00:00Z'
      message: ''
      observedGeneration: 1
      reason: AsExpected
      status: 'False'
      type: Stalled
    observedGeneration: 1
    poolName: b
    targetVersion: 1.32.11-gke.1211000
    version: 1.32.11-gke.1211000
operations:
- operation-1799064002020-8ff34785-799e-4cbd-a8ff-000000000000
- operation-1799067600010-a708a824-f612-4926-aa70-000000000001
- operation-1799067780020-e3779b97-f4a7-4150-ae37-000000000002
- operation-1799067840030-be1e08c4-7287-458f-abe1-000000000003
time: '2027-01-04T14:00:00Z'
