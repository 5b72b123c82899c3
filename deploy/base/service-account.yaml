# Annotate it with iam.gke.io/gcp-service-account, as deploy/setup-project says: see docs/install.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gke-operator
