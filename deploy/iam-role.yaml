# For `gcloud iam roles create --file`.
title: GKE operator
description: Manages GKE clusters and node pools.
stage: GA
includedPermissions:
  - container.clusters.create
  # Needed only for a GkeCluster with deletionPolicy: Delete.
  - container.clusters.delete
  - container.clusters.get
  - container.clusters.list
  # Covers node pools too.
  - container.clusters.update
  - container.operations.get
  - container.operations.list
  # A pool's live size is known only to Compute.
  - compute.instanceGroupManagers.get
