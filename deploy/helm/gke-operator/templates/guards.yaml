{{- /* These objects have no namespace, so a release for one namespace puts that in their names. */}}
{{- $prefix := list (include "gke-operator.name" .) .Values.watchNamespace | compact | join "-" }}
{{- range $guard := include "gke-operator.guards" . | splitList " " | compact }}
{{- range include "gke-operator.file" (list $ (printf "guards/%s.yaml" $guard)) | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- $name := print $prefix (trimPrefix "gke-operator" $object.metadata.name) }}
{{- /* As with kustomize, the guard that is always there has a name of its own, so that deploy/guards can stand beside it. */}}
{{- if and (eq $guard "deletion") (not $.Values.watchNamespace) }}{{ $name = print $name "-guard" }}{{ end }}
{{- $_ := set $object "metadata" (dict "name" $name "labels" (include "gke-operator.labels" $ | fromYaml)) }}
{{- if eq $object.kind "ValidatingAdmissionPolicyBinding" }}
{{- $_ := set $object.spec "policyName" $name }}
{{- with $.Values.watchNamespace }}
{{- $selector := dict "matchLabels" (dict "kubernetes.io/metadata.name" .) }}
{{- $_ := set $object.spec "matchResources" (dict "namespaceSelector" $selector) }}
{{- end }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
