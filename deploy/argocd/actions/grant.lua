-- approve and run-now, and each with -destroy. Argo CD runs an action even where discovery has disabled it.
local status = obj.status or {}
local plan = status.plan
if plan == nil then
  error("nothing is planned")
end
if status.observedGeneration ~= obj.metadata.generation then
  error("the operator has not planned for the present spec yet")
end
local key = (action == "run-now" or action == "run-now-destroy") and "run-now" or "approve"
for _, step in ipairs(plan.steps) do
  if step.impact == "Destroy" and action == key then
    error("the plan deletes " .. step.target .. ": use " .. key .. "-destroy")
  end
end
annotations[live .. key] = plan.id
