apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gke-operator
spec:
  # The operator may be rolling its own nodes, so neither a lone replica nor a broken one may block a drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: gke-operator
