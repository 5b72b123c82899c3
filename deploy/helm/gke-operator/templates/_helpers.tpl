{{/* `helm upgrade --reuse-values` leaves out the values that a release's earlier chart lacked, so templates do without them. */}}

{{- define "gke-operator.name" -}}
{{- $chart := .Values.nameOverride | default .Chart.Name -}}
{{- .Values.fullnameOverride | default (ternary .Release.Name (printf "%s-%s" .Release.Name $chart) (contains $chart .Release.Name)) -}}
{{- end }}

{{- define "gke-operator.createsServiceAccount" -}}
{{- if dig "create" true .Values.serviceAccount }}true{{ end -}}
{{- end }}

{{- define "gke-operator.serviceAccount" -}}
{{- if include "gke-operator.createsServiceAccount" . -}}
{{- .Values.serviceAccount.name | default (include "gke-operator.name" .) -}}
{{- else -}}
{{- /* Not `default`, which would hand the operator's rights to every pod of the namespace. */ -}}
{{- .Values.serviceAccount.name | required "serviceAccount.create=false needs serviceAccount.name" -}}
{{- end -}}
{{- end }}

{{- define "gke-operator.hasTenants" -}}
{{- if or (kindIs "slice" .Values.tenants) .Values.tenantsRequired }}true{{ end -}}
{{- end }}

{{/* The names of the guards that are on, between spaces. */}}
{{- define "gke-operator.guards" -}}
{{- $guards := .Values.guards | default dict -}}
{{- if kindIs "bool" $guards }}{{ $guards = dict "approval" true "deletion" true }}{{ end -}}
{{- if $guards.approval }} approval{{ end -}}
{{- if or $guards.deletion (not .Values.watchNamespace) }} deletion{{ end -}}
{{- end }}

{{- define "gke-operator.selector" -}}
app.kubernetes.io/name: {{ .Values.nameOverride | default .Chart.Name | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "gke-operator.labels" -}}
{{- include "gke-operator.labelsWith" (list . dict) -}}
{{- end }}

{{/* Takes (list $ LABELS), which win over commonLabels. */}}
{{- define "gke-operator.labelsWith" -}}
{{- $root := first . -}}
{{- $own := dict "app.kubernetes.io/version" $root.Chart.AppVersion "app.kubernetes.io/managed-by" $root.Release.Service -}}
{{- merge (include "gke-operator.selector" $root | fromYaml) $own (last . | default dict) ($root.Values.commonLabels | default dict) | toYaml -}}
{{- end }}

{{- define "gke-operator.metadata" -}}
name: {{ include "gke-operator.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "gke-operator.labels" . | nindent 2 }}
{{- end }}

{{/* A file under files/, which tools/generate copies there. Takes (list $ PATH). */}}
{{- define "gke-operator.file" -}}
{{- $path := printf "files/%s" (last .) -}}
{{- (first .).Files.Get $path | required (printf "%s is missing from this copy of the chart" $path) -}}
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
    name: {{ include "gke-operator.serviceAccount" .root | quote }}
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
