{{- if not .Values.watchNamespace }}
{{- $aggregate := (.Values.rbac | default dict).aggregate }}
{{- $aggregated := dict "view" (or $aggregate (not (kindIs "bool" $aggregate))) "edit" $aggregate }}
{{- $verbs := dict "view" "get, list, watch" "edit" "get, list, watch, create, update, patch, delete, deletecollection" }}
{{- range $role, $allowed := $verbs }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "gke-operator.name" $ }}-{{ $role }}
  labels:
    {{- include "gke-operator.labels" $ | nindent 4 }}
    {{- if get $aggregated $role }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
    {{- end }}
rules:
  - apiGroups: [gke-operator.dev]
    resources: [gkeclusters, gkenodepools]
    verbs: [{{ $allowed }}]
{{- end }}
{{- end }}
