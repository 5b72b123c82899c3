apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gke-operator-connection
  labels:
    app.kubernetes.io/name: gke-operator
rules:
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gke-operator-connection
  labels:
    app.kubernetes.io/name: gke-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gke-operator-connection}
# With no namespace here, kustomize fills in that of the ServiceAccount, wherever an overlay moves it.
subjects:
  - {kind: ServiceAccount, name: gke-operator}
