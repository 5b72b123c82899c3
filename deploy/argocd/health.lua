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

-- Degraded fails a sync, so only Stalled earns it: waiting for a window, an approval or a wave does not.
if holds.Stalled then
  return { status = "Degraded", message = holds.Stalled.message }
end
-- Before Suspended, which would hold up later sync waves although nothing is left to do.
if holds.Ready then
  return { status = "Healthy", message = holds.Ready.message }
end
local reconciling = holds.Reconciling or { message = "Not ready" }
return { status = reconciling.reason == "Suspended" and "Suspended" or "Progressing", message = reconciling.message }
