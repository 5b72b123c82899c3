# Separates approving a plan from editing a spec. Anyone who may edit an object may still withdraw an approval.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gke-operator-approval
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [gke-operator.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [gkeclusters, gkenodepools]
  variables:
    - name: before
      expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
    - name: after
      expression: object.metadata.?annotations.orValue({})
    - name: changed
      expression: >-
        ['gke-operator.dev/approve', 'gke-operator.dev/run-now', 'gke-operator.dev/rush',
        'live.gke-operator.dev/approve', 'live.gke-operator.dev/run-now', 'live.gke-operator.dev/rush']
        .filter(key, key in variables.after && !(key in variables.before && variables.before[key] == variables.after[key]))
    # Argo CD gives its actions no name to sign with, and runs them as a service account.
    - name: names
      expression: >-
        [request.userInfo.username] + (request.userInfo.username.startsWith('system:serviceaccount:') ? ['Argo CD'] : [])
    # An order's signature, "NAME for VALUE", goes into the history.
    - name: forged
      expression: >-
        ['approve', 'run-now', 'rush', 'hold', 'cancel', 'rollback', 'downgrade', 'complete', 'retry']
        .map(order, 'live.gke-operator.dev/' + order)
        .filter(key, key in variables.after && key + '-by' in variables.after
        && [key, key + '-by'].exists(part, !(part in variables.before && variables.before[part] == variables.after[part]))
        && variables.after[key + '-by'].trim().endsWith(' for ' + variables.after[key].trim())
        && !variables.names.exists(name, variables.after[key + '-by'] == name + ' for ' + variables.after[key]))
  validations:
    - expression: size(variables.forged) == 0
      reason: Forbidden
      messageExpression: >-
        variables.forged[0] + '-by names someone else than ' + request.userInfo.username + ': remove it, or use the command line'
    - expression: >-
        size(variables.changed) == 0
        || authorizer.group('gke-operator.dev').resource(request.resource.resource)
        .namespace(request.namespace).name(object.metadata.name).check('approve').allowed()
      reason: Forbidden
      messageExpression: >-
        'setting ' + variables.changed[0] + ' needs the RBAC verb approve on ' + request.resource.resource
        + ', which ' + request.userInfo.username + ' does not have here'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gke-operator-approval
spec:
  policyName: gke-operator-approval
  validationActions: [Deny]
---
# Bind this to approvers. It is not added to the built-in roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gke-operator-approver
rules:
  - apiGroups: [gke-operator.dev]
    resources: [gkeclusters, gkenodepools]
    verbs: [get, list, watch, patch, approve]
