apiVersion: v2
name: gke-operator
description: Keeps GKE clusters, and their nodes, at the version and settings you declare
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
