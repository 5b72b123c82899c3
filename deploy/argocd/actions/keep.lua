-- Kubernetes cannot undo a deletion. So the object goes, GKE stays as it is, and the next sync brings the object back.
if obj.metadata.deletionTimestamp == nil then
  error("it is not being deleted")
end
obj.spec.deletionPolicy = "Orphan"
