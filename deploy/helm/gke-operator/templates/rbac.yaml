{{- if include "gke-operator.createsServiceAccount" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "gke-operator.serviceAccount" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "gke-operator.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- include "gke-operator.grant" (dict "root" $ "suffix" "" "namespace" .Values.watchNamespace "rules" "gke-operator.rules.operator") }}
{{- include "gke-operator.grant" (dict "root" $ "suffix" "-leader-election" "namespace" .Release.Namespace "rules" "gke-operator.rules.leaderElection") }}
{{- if .Values.connection.enabled }}
{{- $namespaces := .Values.connection.namespaces | default (list .Values.watchNamespace) }}
{{- if and .Values.argocdNamespace (first $namespaces) }}
{{- $namespaces = append $namespaces .Values.argocdNamespace }}
{{- end }}
{{- range uniq $namespaces }}
{{- include "gke-operator.grant" (dict "root" $ "suffix" "-connection" "namespace" . "rules" "gke-operator.rules.connection") }}
{{- end }}
{{- else if .Values.argocdNamespace }}
{{- fail "argocdNamespace needs connection.enabled=true" }}
{{- end }}
