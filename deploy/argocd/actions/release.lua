-- release and resume-upgrade.
for _, key in ipairs(action == "release" and { "hold" } or { "cancel", "rollback", "downgrade" }) do
  annotations[live .. key] = nil
end
for _, failure in ipairs(action ~= "release" and (obj.status or {}).failures or {}) do
  -- Someone has stopped a roll in GKE. With this prefix, a retry lifts only that.
  if failure.reason == "UpgradeHalted" then
    annotations[live .. "retry"] = "resume " .. obj.metadata.resourceVersion
  end
end
