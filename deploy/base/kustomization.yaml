# What the cluster-wide and the namespaced install share.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service-account.yaml
  - leader-election.yaml
  - deployment.yaml
  - disruption-budget.yaml
# Uninstalling deletes what has this label.
labels:
  - pairs: {app.kubernetes.io/name: gke-operator}
