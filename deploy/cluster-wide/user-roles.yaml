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
# Whoever is bound to this acts in Google Cloud with the operator's identity, unless --tenants confines their namespace.
# So it is not added to the built-in roles edit and admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gke-operator-edit
  labels:
    app.kubernetes.io/name: gke-operator
rules:
  - apiGroups: [gke-operator.dev]
    resources: [gkeclusters, gkenodepools]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
