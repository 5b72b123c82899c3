apiVersion: apps/v1
kind: Deployment
metadata:
  name: gke-operator
  labels:
    app.kubernetes.io/name: gke-operator
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: gke-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gke-operator
    spec:
      serviceAccountName: gke-operator
      # A Service named gke-operator would add GKE_OPERATOR_* variables, which is how flags are set.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: gke-operator:0.1.0
          # Two replicas must never both act. Election is asked for twice, so that a patch may replace either list.
          args: [run, --leader-elect]
          env:
            - {name: GKE_OPERATOR_LEADER_ELECT, value: "true"}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: gke-operator
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: gke-operator
