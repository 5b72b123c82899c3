apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gke-operator
  labels:
    app.kubernetes.io/name: gke-operator
rules:
  - apiGroups: [gke-operator.dev]
    resources: [gkeclusters, gkenodepools]
    verbs: [get, list, watch, patch]
  - apiGroups: [gke-operator.dev]
    resources: [gkeclusters/status, gkenodepools/status]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # Nothing is deleted in GKE while a CRD is being deleted.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [gkeclusters.gke-operator.dev, gkenodepools.gke-operator.dev]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gke-operator
  labels:
    app.kubernetes.io/name: gke-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gke-operator}
subjects:
  - {kind: ServiceAccount, name: gke-operator}
