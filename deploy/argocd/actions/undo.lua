-- cancel and rollback, which name the version that the operator gives in status.undo.
local undo = (obj.status or {}).undo or { upgrades = {} }
if undo[action] == nil then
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
annotations[live .. action] = undo[action]
