-- release and resume-upgrade.
for _, key in ipairs(action == "release" and { "hold" } or { "cancel", "rollback" }) do
  annotations[live .. key] = nil
end
