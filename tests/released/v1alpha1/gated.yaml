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
    maintenancePolicy:
      resourceVersion: 5b9bc4ba
      window:
        maintenanceExclusions:
          gke-operator:
            endTime: "2027-02-03T00:00:00Z"
            maintenanceExclusionOptions:
              scope: NO_MINOR_OR_NODE_UPGRADES
            startTime: "2027-01-04T00:00:00Z"
  method: POST
  path: projects/p/locations/us-east4-a/clusters/c:setMaintenancePolicy
  time: "2027-01-04T12:06:02.03Z"
objects:
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeCluster
  metadata:
    creationTimestamp: "2027-01-04T12:00:00Z"
    generation: 2
    name: c
    namespace: platform
    resourceVersion: "19"
    uid: uid-2
  spec:
    location: us-east4-a
    project: p
    releaseChannel:
      channel: REGULAR
    rollout:
      approval: Manual
      autoUpgrades: Gated
    version: "1.33"
  status:
    channel: REGULAR
    conditions:
    - lastTransitionTime: "2027-01-04T13:00:00Z"
      message: "Next: upgrade the control plane to 1.33.13-gke.1109000. Waiting for approval: gke-operator.dev/approve=pbf9b805ea1f"
      observedGeneration: 2
      reason: WaitingForApproval
      status: "False"
      type: Ready
    - lastTransitionTime: "2027-01-04T12:06:02Z"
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
    - lastTransitionTime: "2027-01-04T13:00:00Z"
      message: "Next: upgrade the control plane to 1.33.13-gke.1109000. Waiting for approval: gke-operator.dev/approve=pbf9b805ea1f"
      observedGeneration: 2
      reason: WaitingForApproval
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2027-01-04T12:00:00Z"
      message: ""
      observedGeneration: 2
      reason: AsExpected
      status: "False"
      type: Stalled
    controlPlaneVersion: 1.32.11-gke.1211000
    endpoint: "203.0.113.10"
    memory:
      claimed: true
      clusterId: daa66d2c7ddf743fdaa66d2c7ddf743fdaa66d2c7ddf743fdaa66d2c7ddf743f
      converged:
      - since: "2027-01-04T12:06:02.03Z"
        version: 1.32.11-gke.1211000
      operationsSeenUntil: "2027-01-04T12:07:02.03Z"
      wroteExclusion: true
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
      - ACTIVE
      endOfSupport: "2027-09-01T00:00:00Z"
      gatedUntil: "2027-02-03T00:00:00Z"
      minorTargetVersion: 1.33.13-gke.1109000
    plan:
      approvalRequestedTime: "2027-01-04T13:00:00Z"
      estimatedDuration: 16m
      id: pbf9b805ea1f
      steps:
      - action: UpgradeControlPlane
        from: 1.32.11-gke.1211000
        impact: ControlPlane
        target: cluster/c
        to: 1.33.13-gke.1109000
        waitingFor: "approval: gke-operator.dev/approve=pbf9b805ea1f"
      - action: UpgradePool
        from: 1.32.11-gke.1211000
        impact: Nodes
        target: nodePool/a
        to: 1.33.13-gke.1109000
        waitingFor: "approval: gke-operator.dev/approve=pbf9b805ea1f"
      - action: UpgradePool
        from: 1.32.11-gke.1211000
        impact: Nodes
        target: nodePool/b
        to: 1.33.13-gke.1109000
        waitingFor: "approval: gke-operator.dev/approve=pbf9b805ea1f"
    readyPools: 0/2
    targetVersion: 1.33.13-gke.1109000
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeNodePool
  metadata:
    creationTimestamp: "2027-01-04T12:00:00Z"
    generation: 1
    name: a
    namespace: platform
    resourceVersion: "20"
    uid: uid-0
  spec:
    clusterRef:
      name: c
  status:
    claimed: true
    conditions:
    - lastTransitionTime: "2027-01-04T13:00:00Z"
      message: "Next: upgrade pool a to 1.33.13-gke.1109000. Waiting for approval: gke-operator.dev/approve=pbf9b805ea1f"
      observedGeneration: 1
      reason: WaitingForApproval
      status: "False"
      type: Ready
    - lastTransitionTime: "2027-01-04T12:06:02Z"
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
    - lastTransitionTime: "2027-01-04T13:00:00Z"
      message: "Next: upgrade pool a to 1.33.13-gke.1109000. Waiting for approval: gke-operator.dev/approve=pbf9b805ea1f"
      observedGeneration: 1
      reason: WaitingForApproval
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2027-01-04T12:00:00Z"
      message: ""
      observedGeneration: 1
      reason: AsExpected
      status: "False"
      type: Stalled
    observedGeneration: 1
    poolName: a
    targetVersion: 1.33.13-gke.1109000
    version: 1.32.11-gke.1211000
- apiVersion: gke-operator.dev/v1alpha1
  kind: GkeNodePool
  metadata:
    creationTimestamp: "2027-01-04T12:00:00Z"
    generation: 1
    name: b
    namespace: platform
    resourceVersion: "21"
    uid: uid-1
  spec:
    clusterRef:
      name: c
  status:
    claimed: true
    conditions:
    - lastTransitionTime: "2027-01-04T13:00:00Z"
      message: "Next: upgrade pool b to 1.33.13-gke.1109000. Waiting for approval: gke-operator.dev/approve=pbf9b805ea1f"
      observedGeneration: 1
      reason: WaitingForApproval
      status: "False"
      type: Ready
    - lastTransitionTime: "2027-01-04T12:06:02Z"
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
    - lastTransitionTime: "2027-01-04T13:00:00Z"
      message: "Next: upgrade pool b to 1.33.13-gke.1109000. Waiting for approval: gke-operator.dev/approve=pbf9b805ea1f"
      observedGeneration: 1
      reason: WaitingForApproval
      status: "True"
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
    version: 1.32.11-gke.1211000
operations:
- operation-1799064002020-8ff34785-799e-4cbd-a8ff-000000000000
- operation-1799064362030-cc623af8-7833-44e7-acc6-000000000001
time: "2027-01-04T14:00:00Z"
