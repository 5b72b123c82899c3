# For the Prometheus Operator, beside the kustomize install.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: gke-operator
  namespace: gke-operator
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gke-operator
  podMetricsEndpoints:
    # Keeps `namespace` as that of the GkeCluster, not of the pod.
    - {port: http, honorLabels: true}
