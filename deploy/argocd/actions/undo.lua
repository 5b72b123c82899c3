-- cancel and rollback, which name the version of an upgrade that has begun and not finished.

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

local status, target = obj.status or {}, nil

-- A new minor is named whole, or its next patch would start the upgrade again.
local function name_of(version)
  if status.emulatedVersion ~= nil and version == status.controlPlaneVersion then
    return minor_of(version)
  end
  local start = nil
  for _, step in ipairs(status.history or {}) do
    if step.to == version and step.from ~= nil and step.action ~= "DowngradePool" and step.action ~= "RollBackPool" then
      if minor_of(step.from) ~= minor_of(version) then
        return minor_of(version)
      end
      start = step.from
    end
  end
  -- With no record of where it began, naming the minor stops the most.
  return start and version or minor_of(version)
end

local function add(version)
  if target ~= nil and target ~= name_of(version) then
    error("it is on the way to " .. target .. " and " .. version .. ": use the command line's --pool")
  end
  target = name_of(version)
end

local running = {}
for _, step in ipairs(status.history or {}) do
  if step.action == "UpgradePool" and step.result == "Running" and step.to ~= nil then
    add(step.to)
    running[step.target or ""] = true
  end
end
if action == "rollback" then
  for pool, roll in pairs((status.memory or {}).unfinished or {}) do
    if not roll.settingsOnly and not running["nodePool/" .. pool] then
      add(roll.version or status.controlPlaneVersion)
    end
  end
  if status.emulatedVersion ~= nil then
    add(status.controlPlaneVersion)
  end
  target = target or annotations[live .. "cancel"]
end
if target == nil then
  error("no pool is being upgraded")
end
annotations[live .. action] = target
