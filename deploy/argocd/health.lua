-- Argo CD runs this without Lua's string and math libraries.
local status = obj.status or {}
if status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for gke-operator to see this generation" }
end

local holds = {}
for _, condition in ipairs(status.conditions or {}) do
  if condition.status == "True" then
    holds[condition.type] = condition
  end
end

-- A renamed pool is a duplicate until its old object is pruned, and PruneLast prunes only once all else is Healthy.
if holds.Stalled and holds.Stalled.reason == "DuplicatePool" then
  local clock = require("os")
  if obj.metadata.creationTimestamp > clock.date("!%Y-%m-%dT%H:%M:%SZ", clock.time() - 600) then
    return { status = "Healthy", message = "Taken for a rename, for ten minutes: " .. holds.Stalled.message }
  end
end
-- Degraded fails a sync, so only Stalled earns it: waiting for a window, an approval or a wave does not.
if holds.Stalled then
  return { status = "Degraded", message = holds.Stalled.message }
end
-- Before Suspended, which would hold up later sync waves although nothing is left to do.
if holds.Ready then
  return { status = "Healthy", message = holds.Ready.message }
end
local reconciling = holds.Reconciling or { message = "Not ready" }
-- Opting in keeps a sync from waiting out an upgrade, and so from holding back the commits that would steer it.
if holds.Available and (obj.metadata.annotations or {})["argocd.gke-operator.dev/healthy-when"] == "Available" then
  return { status = "Healthy", message = reconciling.message }
end
return { status = reconciling.reason == "Suspended" and "Suspended" or "Progressing", message = reconciling.message }
