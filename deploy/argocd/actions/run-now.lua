obj.metadata.annotations = obj.metadata.annotations or {}
obj.metadata.annotations["gke-operator.dev/run-now"] = obj.status.plan.id
return obj
