-- cancel and rollback, which name the version that a pool is rolling to. A cancelled roll can still be rolled back.
local version = action == "rollback" and annotations[live .. "cancel"] or nil
for _, step in ipairs((obj.status or {}).history or {}) do
  if step.action == "UpgradePool" and step.result == "Running" then
    version = step.to
  end
end
if version == nil then
  error("no pool is being upgraded")
end
annotations[live .. action] = version
