local actions = { retry = { disabled = false } }
if obj.kind == "GkeCluster" then
  local suspended = obj.spec.suspend == true
  local plan = (obj.status or {}).plan or {}
  local idle = plan.id == nil or #(plan.steps or {}) == 0
  actions["suspend"] = { disabled = suspended }
  actions["resume"] = { disabled = not suspended }
  actions["approve"] = { disabled = idle }
  actions["run-now"] = { disabled = idle }
end
return actions
