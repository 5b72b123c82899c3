{{- $labels := include "gke-operator.labelsWith" (list . .Values.monitoring.labels) | fromYaml }}
{{- if .Values.monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "gke-operator.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "gke-operator.selector" . | nindent 6 }}
  podMetricsEndpoints:
    # Keeps `namespace` as that of the GkeCluster, not of the pod.
    - {port: http, honorLabels: true}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "gke-operator.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  {{- include "gke-operator.file" (list $ "alerts.yaml") | replace "runbook_url: docs/" (printf "runbook_url: %s/" (trimSuffix "/" .Values.monitoring.manualUrl)) | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "gke-operator.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge dict $labels (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  gke-operator.json: {{ include "gke-operator.file" (list $ "dashboard.json") | quote }}
{{- end }}
