apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "gke-operator.metadata" . | nindent 2 }}
spec:
  # The operator may be rolling its own nodes, so neither a lone replica nor a broken one may block a drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "gke-operator.selector" . | nindent 6 }}
