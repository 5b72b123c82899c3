{{- if .Values.tenants }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gke-operator.metadata" . | nindent 2 }}
data:
  tenants.yaml: |
    {{- toYaml .Values.tenants | nindent 4 }}
{{- end }}
