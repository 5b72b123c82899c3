-- approve, approve-destroy and run-now. Argo CD runs an action even where discovery has disabled it.
local plan = (obj.status or {}).plan
if plan == nil then
  error("nothing is planned")
end
for _, step in ipairs(plan.steps) do
  if step.impact == "Destroy" and action == "approve" then
    error("the plan deletes " .. step.target .. ": use approve-destroy")
  end
end
annotations[live .. (action == "run-now" and "run-now" or "approve")] = plan.id
