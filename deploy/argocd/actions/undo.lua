-- cancel and rollback, which name the version that a pool is rolling to. A cancelled roll can still be rolled back.

-- There is no string library, but "/" sorts right after ".".
local function minor_of(version)
  for number = 0, 999 do
    local minor = "1." .. number
    if version > minor .. "." and version < minor .. "/" then
      return minor
    end
  end
  return version
end

local target = action == "rollback" and annotations[live .. "cancel"] or nil
for _, step in ipairs((obj.status or {}).history or {}) do
  if step.action == "UpgradePool" and step.result == "Running" and step.to ~= nil then
    -- A new minor is named whole, or its next patch would start the upgrade again.
    local minor = minor_of(step.to)
    target = minor == minor_of(step.from or step.to) and step.to or minor
  end
end
if target == nil then
  error("no pool is being upgraded")
end
annotations[live .. action] = target
