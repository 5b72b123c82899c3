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
    resourceVersion: '18'
    uid: uid-0
  spec:
    deletionPolicy: Delete
    location: us-east4-a
    project: p
    releaseChannel:
      channel: REGULAR
    version: '1.32'
  status:
    conditions:
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: p/us-east4-a/c had been running and is gone; to create an empty one, set gke-operator.dev/retry to
        a new value
      observedGeneration: 1
      reason: ClusterVanished
      status: 'False'
      type: Ready
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: p/us-east4-a/c had been running and is gone; to create an empty one, set gke-operator.dev/retry to
        a new value
      observedGeneration: 1
      reason: ClusterVanished
      status: 'False'
      type: Converged
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: The control plane is not serving
      observedGeneration: 1
      reason: NotServing
      status: 'False'
      type: Available
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: ''
      observedGeneration: 1
      reason: AsExpected
      status: 'False'
      type: Reconciling
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: p/us-east4-a/c had been running and is gone; to create an empty one, set gke-operator.dev/retry to
        a new value
      observedGeneration: 1
      reason: ClusterVanished
      status: 'True'
      type: Stalled
    memory:
      claimed: false
      clusterId: daa66d2c7ddf743fdaa66d2c7ddf743fdaa66d2c7ddf743fdaa66d2c7ddf743f
      operationsSeenUntil: '2027-01-04T12:06:02.02Z'
    observedGeneration: 1
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeNodePool
  metadata:
    creationTimestamp: '2027-01-04T12:00:00Z'
    finalizers:
    - gke-operator.dev/delete
    generation: 1
    name: a
    namespace: platform
    resourceVersion: '19'
    uid: uid-1
  spec:
    clusterRef:
      name: c
    deletionPolicy: Delete
    nodeCount: 1
  status:
    claimed: false
    conditions:
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: p/us-east4-a/c had been running and is gone; to create an empty one, set gke-operator.dev/retry to
        a new value
      observedGeneration: 1
      reason: ClusterVanished
      status: 'False'
      type: Ready
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: p/us-east4-a/c had been running and is gone; to create an empty one, set gke-operator.dev/retry to
        a new value
      observedGeneration: 1
      reason: ClusterVanished
      status: 'False'
      type: Converged
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: The pool is not serving
      observedGeneration: 1
      reason: NotServing
      status: 'False'
      type: Available
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: ''
      observedGeneration: 1
      reason: AsExpected
      status: 'False'
      type: Reconciling
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: p/us-east4-a/c had been running and is gone; to create an empty one, set gke-operator.dev/retry to
        a new value
      observedGeneration: 1
      reason: ClusterVanished
      status: 'True'
      type: Stalled
    observedGeneration: 1
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeNodePool
  metadata:
    creationTimestamp: '2027-01-04T12:00:00Z'
    generation: 1
    name: b
    namespace: platform
    resourceVersion: '20'
    uid: uid-2
  spec:
    clusterRef:
      name: c
    nodeCount: 1
  status:
    claimed: false
    conditions:
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: p/us-east4-a/c had been running and is gone; to create an empty one, set gke-operator.dev/retry to
        a new value
      observedGeneration: 1
      reason: ClusterVanished
      status: 'False'
      type: Ready
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: p/us-east4-a/c had been running and is gone; to create an empty one, set gke-operator.dev/retry to
        a new value
      observedGeneration: 1
      reason: ClusterVanished
      status: 'False'
      type: Converged
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: The pool is not serving
      observedGeneration: 1
      reason: NotServing
      status: 'False'
      type: Available
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: ''
      observedGeneration: 1
      reason: AsExpected
      status: 'False'
      type: Reconciling
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: p/us-east4-a/c had been running and is gone; to create an empty one, set gke-operator.dev/retry to
        a new value
      observedGeneration: 1
      reason: ClusterVanished
      status: 'True'
      type: Stalled
    observedGeneration: 1
operations:
- operation-1799064002020-8ff34785-799e-4cbd-a8ff-000000000000
time: '2027-01-04T14:00:00Z'
