apiVersion: rbac.authorization.k8s.io/v1
kind: Role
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gke-operator
  labels:
    app.kubernetes.io/name: gke-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gke-operator}
subjects:
  - {kind: ServiceAccount, name: gke-operator}
