-- cancel, rollback and rollback-downgrade, which name the versions that the operator gives in status.undo.
local undo = (obj.status or {}).undo or { upgrades = {} }
local key = action == "cancel" and "cancel" or "rollback"
if undo[key] == nil then
  local begun = {}
  for _, upgrade in ipairs(undo.upgrades) do
    if upgrade.state ~= "Planned" then
      table.insert(begun, upgrade.target .. " to " .. upgrade.to)
    end
  end
  if #begun > 1 then
    error("it is taking " .. table.concat(begun, " and ") .. ": use the command line's --pool")
  end
  error("no upgrade that can be stopped is planned, running or unfinished")
end
if action == "rollback-downgrade" then
  annotations[live .. "downgrade"] = undo.downgrade or error("no pool has finished an upgrade that can be taken back")
end
annotations[live .. key] = undo[key]
