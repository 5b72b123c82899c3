{{- if include "gke-operator.hasTenants" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gke-operator.metadata" . | nindent 2 }}
data:
  tenants.yaml: |
    {{- .Values.tenants | default list | toYaml | nindent 4 }}
{{- end }}
