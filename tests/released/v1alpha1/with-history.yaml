# Stored by commit 77c2b51, with the writes that it had sent to the emulator. Do not edit.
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
  time: "2027-01-04T12:00:02.02Z"
- body:
    update:
      desiredMasterVersion: 1.33.13-gke.1109000
      etag: 2e2ac13e-f8e8-48d2-a2e2-000049b1c893
  method: PUT
  path: projects/p/locations/us-east4-a/clusters/c
  time: "2027-01-04T13:00:00.01Z"
- body:
    etag: 78dde6e5-fd29-4054-a78d-000049b1c893
    nodeVersion: 1.33.13-gke.1109000
  method: PUT
  path: projects/p/locations/us-east4-a/clusters/c/nodePools/a
  time: "2027-01-04T13:11:00.02Z"
- body:
    etag: b54cda58-fbbe-487e-ab54-000049b1c893
    nodeVersion: 1.33.13-gke.1109000
  method: PUT
  path: projects/p/locations/us-east4-a/clusters/c/nodePools/b
  time: "2027-01-04T13:26:00.03Z"
- body:
    nodeCount: 2
  method: POST
  path: projects/p/locations/us-east4-a/clusters/c/nodePools/a:setSize
  time: "2027-01-04T15:00:00.01Z"
objects:
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeCluster
  metadata:
    creationTimestamp: "2027-01-04T12:00:00Z"
    generation: 2
    name: c
    namespace: platform
    resourceVersion: "35"
    uid: uid-2
  spec:
    location: us-east4-a
    project: p
    releaseChannel:
      channel: REGULAR
    version: "1.33"
  status:
    channel: REGULAR
    conditions:
    - lastTransitionTime: "2027-01-04T13:41:00Z"
      message: The control plane runs 1.33.13-gke.1109000
      observedGeneration: 2
      reason: UpToDate
      status: "True"
      type: Ready
    - lastTransitionTime: "2027-01-04T13:41:00Z"
      message: Every following pool runs the control plane's version
      observedGeneration: 2
      reason: Converged
      status: "True"
      type: Converged
    - lastTransitionTime: "2027-01-04T12:06:02Z"
      message: The control plane is serving
      observedGeneration: 2
      reason: Serving
      status: "True"
      type: Available
    - lastTransitionTime: "2027-01-04T13:41:00Z"
      message: ""
      observedGeneration: 2
      reason: AsExpected
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2027-01-04T12:00:00Z"
      message: ""
      observedGeneration: 2
      reason: AsExpected
      status: "False"
      type: Stalled
    controlPlaneVersion: 1.33.13-gke.1109000
    endpoint: "203.0.113.10"
    history:
    - action: UpgradePool
      endTime: "2027-01-04T13:41:00Z"
      from: 1.32.11-gke.1211000
      operation: operation-1799069160030-81af1551-73f2-4d65-a81a-000000000003
      result: Succeeded
      startTime: "2027-01-04T13:26:00Z"
      startedBy: Operator
      target: nodePool/b
      to: 1.33.13-gke.1109000
    - action: UpgradePool
      endTime: "2027-01-04T13:26:00Z"
      from: 1.32.11-gke.1211000
      operation: operation-1799068260020-08d12e6b-76c8-4d11-a08d-000000000002
      result: Succeeded
      startTime: "2027-01-04T13:11:00Z"
      startedBy: Operator
      target: nodePool/a
      to: 1.33.13-gke.1109000
    - action: UpgradeControlPlane
      endTime: "2027-01-04T13:11:00Z"
      from: 1.32.11-gke.1211000
      operation: operation-1799067600010-cc623af8-7833-44e7-acc6-000000000001
      result: Succeeded
      startTime: "2027-01-04T13:00:00Z"
      startedBy: Operator
      target: cluster/c
      to: 1.33.13-gke.1109000
    memory:
      claimed: true
      clusterId: daa66d2c7ddf743fdaa66d2c7ddf743fdaa66d2c7ddf743fdaa66d2c7ddf743f
      converged:
      - since: "2027-01-04T12:06:02.03Z"
        version: 1.32.11-gke.1211000
      - since: "2027-01-04T13:41:00.04Z"
        version: 1.33.13-gke.1109000
      operationsSeenUntil: "2027-01-04T15:01:00.01Z"
    nodePools:
    - managed: true
      name: a
      version: 1.33.13-gke.1109000
    - managed: true
      name: b
      version: 1.33.13-gke.1109000
    observedGeneration: 2
    oldestNodeVersion: 1.33.13-gke.1109000
    readyPools: 2/2
    readySince: "2027-01-04T15:01:00Z"
    targetVersion: 1.33.13-gke.1109000
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeNodePool
  metadata:
    creationTimestamp: "2027-01-04T12:00:00Z"
    generation: 2
    name: a
    namespace: platform
    resourceVersion: "36"
    uid: uid-0
  spec:
    clusterRef:
      name: c
    nodeCount: 2
  status:
    claimed: true
    conditions:
    - lastTransitionTime: "2027-01-04T15:01:00Z"
      message: The pool runs 1.33.13-gke.1109000
      observedGeneration: 2
      reason: UpToDate
      status: "True"
      type: Ready
    - lastTransitionTime: "2027-01-04T13:26:00Z"
      message: The pool runs the control plane's version
      observedGeneration: 2
      reason: Converged
      status: "True"
      type: Converged
    - lastTransitionTime: "2027-01-04T12:06:02Z"
      message: The pool is serving
      observedGeneration: 2
      reason: Serving
      status: "True"
      type: Available
    - lastTransitionTime: "2027-01-04T15:01:00Z"
      message: ""
      observedGeneration: 2
      reason: AsExpected
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2027-01-04T12:00:00Z"
      message: ""
      observedGeneration: 2
      reason: AsExpected
      status: "False"
      type: Stalled
    observedGeneration: 2
    poolName: a
    targetVersion: 1.33.13-gke.1109000
    version: 1.33.13-gke.1109000
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeNodePool
  metadata:
    creationTimestamp: "2027-01-04T12:00:00Z"
    generation: 1
    name: b
    namespace: platform
    resourceVersion: "30"
    uid: uid-1
  spec:
    clusterRef:
      name: c
  status:
    claimed: true
    conditions:
    - lastTransitionTime: "2027-01-04T13:41:00Z"
      message: The pool runs 1.33.13-gke.1109000
      observedGeneration: 1
      reason: UpToDate
      status: "True"
      type: Ready
    - lastTransitionTime: "2027-01-04T13:41:00Z"
      message: The pool runs the control plane's version
      observedGeneration: 1
      reason: Converged
      status: "True"
      type: Converged
    - lastTransitionTime: "2027-01-04T12:06:02Z"
      message: The pool is serving
      observedGeneration: 1
      reason: Serving
      status: "True"
      type: Available
    - lastTransitionTime: "2027-01-04T13:41:00Z"
      message: ""
      observedGeneration: 1
      reason: AsExpected
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2027-01-04T12:00:00Z"
      message: ""
      observedGeneration: 1
      reason: AsExpected
      status: "False"
      type: Stalled
    observedGeneration: 1
    poolName: b
    targetVersion: 1.33.13-gke.1109000
    version: 1.33.13-gke.1109000
operations:
- operation-1799064002020-8ff34785-799e-4cbd-a8ff-000000000000
- operation-1799067600010-cc623af8-7833-44e7-acc6-000000000001
- operation-1799068260020-08d12e6b-76c8-4d11-a08d-000000000002
- operation-1799069160030-81af1551-73f2-4d65-a81a-000000000003
- operation-1799074800010-fa8cfc37-711c-4db9-afa8-000000000004
time: "2027-01-04T16:00:00Z"
