apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gke-operator-leader-election
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gke-operator-leader-election
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gke-operator-leader-election}
subjects:
  - {kind: ServiceAccount, name: gke-operator}
