-- The history says where an order came from.
for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
  local value = annotations[live .. order]
  if value ~= before[live .. order] then
    annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
  end
end
