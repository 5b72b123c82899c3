-- Any new value will do, and this very write changes the resource version.
obj.metadata.annotations = obj.metadata.annotations or {}
obj.metadata.annotations["gke-operator.dev/retry"] = obj.metadata.resourceVersion
return obj
