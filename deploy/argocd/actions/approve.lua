obj.metadata.annotations = obj.metadata.annotations or {}
obj.metadata.annotations["gke-operator.dev/approve"] = obj.status.plan.id
return obj
