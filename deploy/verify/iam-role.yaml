# For `gcloud iam roles create --file`. What rollout.verify and rollout.preflight need, beside ../iam-role.yaml.
title: GKE operator verification
description: Lists the workloads of GKE clusters.
stage: GA
includedPermissions:
  # For a cluster's DNS endpoint.
  - container.clusters.connect
  # For queries that name no source.
  - monitoring.timeSeries.list
  # For pre-flight's check of quota.
  - compute.machineTypes.get
  - compute.regions.get
  # rbac.yaml can stand in for the rest.
  - container.apiServices.list
  - container.daemonSets.list
  - container.endpointSlices.list
  - container.mutatingWebhookConfigurations.list
  - container.namespaces.list
  - container.nodes.list
  - container.persistentVolumes.list
  - container.podDisruptionBudgets.list
  - container.pods.list
  - container.replicaSets.list
  - container.services.list
  - container.statefulSets.list
  - container.validatingWebhookConfigurations.list
