apiVersion: apps/v1
kind: Deployment
metadata:
  name: gke-operator
spec:
  template:
    spec:
      containers:
        - name: operator
          env:
            - name: GKE_OPERATOR_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
