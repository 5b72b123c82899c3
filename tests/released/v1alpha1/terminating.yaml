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
- body: null
  method: DELETE
  path: projects/p/locations/us-east4-a/clusters/c
  time: '2027-01-04T13:00:02.01Z'
objects:
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeCluster
  metadata:
    creationTimestamp: '2027-01-04T12:00:00Z'
    deletionTimestamp: '2027-01-04T13:00:00Z'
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
    version: '1.32'
  status:
    channel: REGULAR
    conditions:
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Running: delete the cluster (operation-1799067602010-cc623af8-7833-44e7-acc6-000000000001)'
      observedGeneration: 2
      reason: Deleting
      status: 'False'
      type: Ready
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Running: delete the cluster (operation-1799067602010-cc623af8-7833-44e7-acc6-000000000001)'
      observedGeneration: 2
      reason: Deleting
      status: 'False'
      type: Converged
    - lastTransitionTime: '2027-01-04T12:06:02Z'
      message: The control plane is serving
      observedGeneration: 2
      reason: Serving
      status: 'True'
      type: Available
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Running: delete the cluster (operation-1799067602010-cc623af8-7833-44e7-acc6-000000000001)'
      observedGeneration: 2
      reason: Deleting
      status: 'True'
      type: Reconciling
    - lastTransitionTime: '2027-01-04T12:00:00Z'
      message: ''
      observedGeneration: 2
      reason: AsExpected
      status: 'False'
      type: Stalled
    controlPlaneVersion: 1.32.11-gke.1211000
    endpoint: 203.0.113.10
    memory:
      attempts:
      - action: DeleteCluster
        context: bbd170fd
        impact: Destroy
        operation: operation-1799067602010-cc623af8-7833-44e7-acc6-000000000001
        parts:
        - c85f8e555bdf
        since: '2027-01-04T13:00:02.01Z'
        state: Running
        summary: delete the cluster
      claimed: true
      clusterId: daa66d2c7ddf743fdaa66d2c7ddf743fdaa66d2c7ddf743fdaa66d2c7ddf743f
      converged:
      - since: '2027-01-04T12:06:02.03Z'
        version: 1.32.11-gke.1211000
      operationsSeenUntil: '2027-01-04T12:06:02.02Z'
    nodePools:
    - managed: false
      name: a
      version: 1.32.11-gke.1211000
    - managed: false
      name: b
      version: 1.32.11-gke.1211000
    observedGeneration: 2
    oldestNodeVersion: 1.32.11-gke.1211000
    operations:
    - name: operation-1799067602010-cc623af8-7833-44e7-acc6-000000000001
      startTime: '2027-01-04T13:00:02Z'
      target: cluster/c
      type: DELETE_CLUSTER
    plan:
      id: p69ff5fe64dd
      steps:
      - action: DeleteCluster
        impact: Destroy
        target: cluster/c
        waitingFor: its operation, operation-1799067602010-cc623af8-7833-44e7-acc6-000000000001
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
      message: 'Running: delete the cluster (operation-1799067602010-cc623af8-7833-44e7-acc6-000000000001)'
      observedGeneration: 1
      reason: Deleting
      status: 'False'
      type: Ready
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Running: delete the cluster (operation-1799067602010-cc623af8-7833-44e7-acc6-000000000001)'
      observedGeneration: 1
      reason: Deleting
      status: 'False'
      type: Converged
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: The pool is not serving
      observedGeneration: 1
      reason: NotServing
      status: 'False'
      type: Available
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Running: delete the cluster (operation-1799067602010-cc623af8-7833-44e7-acc6-000000000001)'
      observedGeneration: 1
      reason: Deleting
      status: 'True'
      type: Reconciling
    - lastTransitionTime: '2027-01-04T12:00:00Z'
      message: ''
      observedGeneration: 1
      reason: AsExpected
      status: 'False'
      type: Stalled
    observedGeneration: 1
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
      message: 'Running: delete the cluster (operation-1799067602010-cc623af8-7833-44e7-acc6-000000000001)'
      observedGeneration: 1
      reason: Deleting
      status: 'False'
      type: Ready
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Running: delete the cluster (operation-1799067602010-cc623af8-7833-44e7-acc6-000000000001)'
      observedGeneration: 1
      reason: Deleting
      status: 'False'
      type: Converged
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: The pool is not serving
      observedGeneration: 1
      reason: NotServing
      status: 'False'
      type: Available
    - lastTransitionTime: '2027-01-04T13:00:00Z'
      message: 'Running: delete the cluster (operation-1799067602010-cc623af8-7833-44e7-acc6-000000000001)'
      observedGeneration: 1
      reason: Deleting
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
- operation-1799064002020-8ff34785-799e-4cbd-a8ff-000000000000
- operation-1799067602010-cc623af8-7833-44e7-acc6-000000000001
time: '2027-01-04T13:01:00Z'
