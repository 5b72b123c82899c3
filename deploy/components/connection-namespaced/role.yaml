apiVersion: rbac.authorization.k8s.io/v1
kind: Role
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
kind: RoleBinding
metadata:
  name: gke-operator-connection
  labels:
    app.kubernetes.io/name: gke-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gke-operator-connection}
subjects:
  - {kind: ServiceAccount, name: gke-operator}
