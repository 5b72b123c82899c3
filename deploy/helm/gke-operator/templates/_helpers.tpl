{{- define "gke-operator.name" -}}
{{- ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) -}}
{{- end }}

{{- define "gke-operator.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "gke-operator.labels" -}}
{{ include "gke-operator.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "gke-operator.metadata" -}}
name: {{ include "gke-operator.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "gke-operator.labels" . | nindent 2 }}
{{- end }}

{{/* A file under files/, which are links into the repository. Takes (list $ PATH). */}}
{{- define "gke-operator.file" -}}
{{- $path := printf "files/%s" (last .) -}}
{{- (first .).Files.Get $path | required (printf "%s is missing: this copy of the chart lost its symbolic links; use the output of `helm package`" $path) -}}
{{- end }}

{{/* Gives the operator `rules` in `namespace`, or everywhere if that is empty. */}}
{{- define "gke-operator.grant" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $name := print (include "gke-operator.name" .root) .suffix }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- include "gke-operator.grantMetadata" (merge (dict "name" $name) .) | nindent 2 }}
rules:
  {{- include .rules .root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- include "gke-operator.grantMetadata" (merge (dict "name" $name) .) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "gke-operator.name" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{- define "gke-operator.grantMetadata" -}}
name: {{ .name }}
{{- with .namespace }}
namespace: {{ quote . }}
{{- end }}
labels:
  {{- include "gke-operator.labels" .root | nindent 2 }}
{{- end }}
