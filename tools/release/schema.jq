# Turns a CRD into a JSON schema for editors, which refuses unknown fields as `kubectl apply` does.

def plain:
  if .["x-kubernetes-int-or-string"] then del(.anyOf) | .type = ["integer", "string"] end
  | if .properties then .properties |= map_values(plain) end
  | if .properties and (.["x-kubernetes-preserve-unknown-fields"] | not) then .additionalProperties = false end
  | if .items then .items |= plain end
  | if .additionalProperties | type == "object" then .additionalProperties |= plain end
  | with_entries(select(.key | startswith("x-kubernetes-") | not));

.spec as $crd
| $crd.versions[0]
| .name as $version
| .schema.openAPIV3Schema
| .properties += {
    apiVersion: {const: "\($crd.group)/\($version)"},
    kind: {const: $crd.names.kind},
    metadata: {type: "object"}
  }
| .required = (.required + ["apiVersion", "kind", "metadata"] | unique)
| {"$schema": "http://json-schema.org/draft-07/schema#"} + plain
