# A prune, a forced sync and a namespace's deletion are all deletes, and none of them says "destroy this in GKE".
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gke-operator-deletion
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [gke-operator.dev]
        apiVersions: ["*"]
        operations: [DELETE]
        resources: [gkeclusters, gkenodepools]
  validations:
    # Deleting an object that is already terminating changes nothing.
    - expression: >-
        oldObject.?spec.?deletionPolicy.orValue('') != 'Delete'
        || has(oldObject.metadata.deletionTimestamp)
        || !(oldObject.metadata.?annotations[?'gke-operator.dev/confirm-deletion'].orValue('') in ['', 'false'])
      reason: Forbidden
      message: >-
        with deletionPolicy: Delete, this would delete it in GKE too. To do that, first annotate it
        gke-operator.dev/confirm-deletion=true. To leave GKE as it is, first set deletionPolicy: Orphan
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gke-operator-deletion
spec:
  policyName: gke-operator-deletion
  validationActions: [Deny]
