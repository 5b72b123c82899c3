# For `gcloud iam roles create --file`. What rollout.verify and rollout.preflight need, beside ../iam-role.yaml.
title: GKE operator verification
description: Lists and watches the workloads of GKE clusters.
stage: GA
includedPermissions:
  # For a cluster's DNS endpoint.
  - container.clusters.connect
  # For queries that name no source.
  - monitoring.timeSeries.list
  # For pre-flight's check of quota.
  - compute.machineTypes.get
  - compute.regions.get
  # rbac.yaml can stand in for the rest. In IAM, the right to list is also the right to watch.
  - container.apiServices.list
  - container.cronJobs.list
  - container.daemonSets.list
  - container.deployments.list
  - container.endpointSlices.list
  - container.horizontalPodAutoscalers.list
  - container.ingresses.list
  - container.jobs.list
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
