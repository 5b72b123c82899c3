# Generated from ../guards/deletion.yaml by tools/generate.
# A prune, a forced sync and a namespace's deletion are all deletes, and none of them says "destroy this in GKE".
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels: {app.kubernetes.io/name: gke-operator}
  name: gke-operator-deletion-guard
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [gke-operator.dev]
        apiVersions: ["*"]
        operations: [DELETE, UPDATE]
        resources: [gkeclusters, gkenodepools]
  variables:
    - name: result
      expression: "request.operation == 'DELETE' ? oldObject : object"
    # An object deletes in GKE once it is both terminating and set to Delete, whichever comes first.
    - name: destroys
      expression: >-
        (request.operation == 'DELETE' || has(object.metadata.deletionTimestamp))
        && variables.result.?spec.?deletionPolicy.orValue('') == 'Delete'
        && !(has(oldObject.metadata.deletionTimestamp) && oldObject.?spec.?deletionPolicy.orValue('') == 'Delete')
  validations:
    - expression: >-
        !variables.destroys
        || variables.result.metadata.?annotations[?'gke-operator.dev/confirm-deletion'].orValue('') == 'true'
      reason: Forbidden
      message: >-
        with deletionPolicy: Delete, this would delete it in GKE too. To do that, first annotate it
        gke-operator.dev/confirm-deletion=true. To leave GKE as it is, first set deletionPolicy: Orphan
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels: {app.kubernetes.io/name: gke-operator}
  name: gke-operator-deletion-guard
spec:
  policyName: gke-operator-deletion-guard
  validationActions: [Deny]
