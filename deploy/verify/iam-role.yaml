# For `gcloud iam roles create --file`. Needed only for rollout.verify, beside ../iam-role.yaml.
title: GKE operator verification
description: Lists the workloads of GKE clusters.
stage: GA
includedPermissions:
  # For a cluster's DNS endpoint.
  - container.clusters.connect
  # For queries that name no source.
  - monitoring.timeSeries.list
  # rbac.yaml can stand in for the rest.
  - container.apiServices.list
  - container.daemonSets.list
  - container.endpointSlices.list
  - container.mutatingWebhookConfigurations.list
  - container.nodes.list
  - container.podDisruptionBudgets.list
  - container.pods.list
  - container.replicaSets.list
  - container.statefulSets.list
  - container.validatingWebhookConfigurations.list
