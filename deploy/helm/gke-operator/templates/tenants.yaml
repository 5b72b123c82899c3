{{- if include "gke-operator.hasTenants" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gke-operator.metadata" . | nindent 2 }}
data:
  tenants.yaml: |
    {{- .Values.tenants | default list | toYaml | nindent 4 }}
{{- else }}
{{- /* Deleting the last entry from under the key leaves null, which would open every project. */}}
{{- $installed := lookup "v1" "ConfigMap" .Release.Namespace (include "gke-operator.name" .) }}
{{- if dig "data" "tenants.yaml" "[]" $installed | fromYamlArray }}
{{- fail "tenants has become null, which lets every namespace use every project. To refuse them all, set tenants: []. To restrict nothing, upgrade to [] first." }}
{{- end }}
{{- end }}
