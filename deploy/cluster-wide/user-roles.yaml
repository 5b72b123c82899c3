apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gke-operator-view
  labels:
    app.kubernetes.io/name: gke-operator
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [gke-operator.dev]
    resources: [gkeclusters, gkenodepools]
    verbs: [get, list, watch]
---
# Whoever holds this acts in Google Cloud with the operator's identity, unless --tenants confines their namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gke-operator-edit
  labels:
    app.kubernetes.io/name: gke-operator
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [gke-operator.dev]
    resources: [gkeclusters, gkenodepools]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
