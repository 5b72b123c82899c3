# Workload Identity knows it as ns/gke-operator/sa/gke-operator: see docs/install.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gke-operator
