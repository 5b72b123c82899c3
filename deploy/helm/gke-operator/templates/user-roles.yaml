{{- if and .Values.rbac.aggregate (not .Values.watchNamespace) }}
{{- $verbs := dict "view" "get, list, watch" "edit" "get, list, watch, create, update, patch, delete, deletecollection" }}
{{- range $role, $allowed := $verbs }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "gke-operator.name" $ }}-{{ $role }}
  labels:
    {{- include "gke-operator.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  - apiGroups: [gke-operator.dev]
    resources: [gkeclusters, gkenodepools]
    verbs: [{{ $allowed }}]
{{- end }}
{{- end }}
