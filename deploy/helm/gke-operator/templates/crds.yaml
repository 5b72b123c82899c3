{{- /* Templates, since Helm never upgrades a crds/ folder. Kept, since deleting a CRD deletes its objects. */}}
{{- if .Values.crds.install }}
{{- $keep := dict "helm.sh/resource-policy" "keep" }}
{{- range list "crds/gkeclusters.yaml" "crds/gkenodepools.yaml" }}
{{- $crd := include "gke-operator.file" (list $ .) | fromYaml }}
{{- with $.Values.commonLabels }}{{ $_ := set $crd.metadata "labels" . }}{{ end }}
{{- $_ := set $crd.metadata "annotations" (merge dict $keep ($crd.metadata.annotations | default dict)) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
