local annotations = obj.metadata.annotations or {}
local status = obj.status or {}
local actions = {}

local function offer(name, enabled)
  actions[name] = { disabled = not enabled }
end

local function is_set(key)
  return annotations["live.gke-operator.dev/" .. key] ~= nil
end

offer("retry", true)
offer("keep", obj.metadata.deletionTimestamp ~= nil and obj.spec.deletionPolicy == "Delete")
offer("hold", not is_set("hold"))
offer("release", is_set("hold"))
local is_stopped_in_gke = false
for _, failure in ipairs(status.failures or {}) do
  is_stopped_in_gke = is_stopped_in_gke or failure.reason == "UpgradeHalted"
end
offer("resume-upgrade", is_set("cancel") or is_set("rollback") or is_stopped_in_gke)
if obj.kind ~= "GkeCluster" then
  return actions
end

local planned, destroys, undo = status.plan ~= nil, false, status.undo or {}
for _, step in ipairs(planned and status.plan.steps or {}) do
  destroys = destroys or step.impact == "Destroy"
end
offer("suspend", not obj.spec.suspend)
offer("resume", obj.spec.suspend)
offer("approve", planned and not destroys)
offer("approve-destroy", destroys)
offer("run-now", planned and not destroys)
offer("run-now-destroy", destroys)
offer("revoke", is_set("approve") or is_set("run-now"))
offer("cancel", undo.cancel ~= nil and not is_set("cancel") and not is_set("rollback"))
local is_under_way = false
for _, upgrade in ipairs(undo.upgrades or {}) do
  is_under_way = is_under_way or upgrade.state ~= "Finished"
end
offer("rollback", undo.rollback ~= nil and is_under_way and not is_set("rollback"))
offer("rollback-downgrade", undo.downgrade ~= nil)
return actions
