{{- define "gke-operator.rules.operator" -}}
- apiGroups: [gke-operator.dev]
  resources: [gkeclusters, gkenodepools]
  verbs: [get, list, watch, patch]
- apiGroups: [gke-operator.dev]
  resources: [gkeclusters/status, gkenodepools/status]
  verbs: [patch]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
{{- if not .Values.watchNamespace }}
# Nothing is deleted in GKE while a CRD is being deleted.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [gkeclusters.gke-operator.dev, gkenodepools.gke-operator.dev]
  verbs: [get]
{{- end }}
{{- end }}

{{- define "gke-operator.rules.leaderElection" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
{{- end }}

{{- define "gke-operator.rules.connection" -}}
- apiGroups: [""]
  resources: [secrets, configmaps]
  verbs: [get, create, patch, delete]
{{- end }}
