-- Any new value will do, and this very write changes the resource version.
annotations[live .. "retry"] = obj.metadata.resourceVersion
