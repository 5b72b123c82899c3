# Written by deploy/argocd/generate. A patch: applying it would replace the rest of argocd-cm.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.gke-operator.dev_GkeCluster: |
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
  resource.customizations.actions.gke-operator.dev_GkeCluster: |
    discovery.lua: |
      local annotations = obj.metadata.annotations or {}
      local status = obj.status or {}
      local actions = {}

      local function offer(name, enabled)
        actions[name] = { disabled = not enabled }
      end

      local function is_set(key)
        return annotations["live.gke-operator.dev/" .. key] ~= nil
      end

      offer("retry", true)
      offer("keep", obj.metadata.deletionTimestamp ~= nil and obj.spec.deletionPolicy == "Delete")
      offer("hold", not is_set("hold"))
      offer("release", is_set("hold"))
      local is_stopped_in_gke = false
      for _, failure in ipairs(status.failures or {}) do
        is_stopped_in_gke = is_stopped_in_gke or failure.reason == "UpgradeHalted"
      end
      offer("resume-upgrade", is_set("cancel") or is_set("rollback") or is_stopped_in_gke)
      if obj.kind ~= "GkeCluster" then
        return actions
      end

      local planned, destroys, undo = status.plan ~= nil, false, status.undo or {}
      for _, step in ipairs(planned and status.plan.steps or {}) do
        destroys = destroys or step.impact == "Destroy"
      end
      offer("suspend", not obj.spec.suspend)
      offer("resume", obj.spec.suspend)
      offer("approve", planned and not destroys)
      offer("approve-destroy", destroys)
      offer("run-now", planned and not destroys)
      offer("run-now-destroy", destroys)
      offer("revoke", is_set("approve") or is_set("run-now"))
      offer("cancel", undo.cancel ~= nil and not is_set("cancel") and not is_set("rollback"))
      local is_under_way = false
      for _, upgrade in ipairs(undo.upgrades or {}) do
        is_under_way = is_under_way or upgrade.state ~= "Finished"
      end
      offer("rollback", undo.rollback ~= nil and is_under_way and not is_set("rollback"))
      offer("rollback-downgrade", undo.downgrade ~= nil)
      return actions
    definitions:
      - name: retry
        action.lua: |
          local action, live = "retry", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
          -- Any new value will do, and this very write changes the resource version.
          annotations[live .. "retry"] = obj.metadata.resourceVersion
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: keep
        action.lua: |
          local action, live = "keep", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
          -- Kubernetes cannot undo a deletion. So the object goes, GKE stays as it is, and the next sync brings the object back.
          if obj.metadata.deletionTimestamp == nil then
            error("it is not being deleted")
          end
          obj.spec.deletionPolicy = "Orphan"
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: hold
        action.lua: |
          local action, live = "hold", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
          annotations[live .. "hold"] = "set in Argo CD"
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: release
        action.lua: |
          local action, live = "release", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
          -- release and resume-upgrade.
          for _, key in ipairs(action == "release" and { "hold" } or { "cancel", "rollback", "downgrade" }) do
            annotations[live .. key] = nil
          end
          for _, failure in ipairs(action ~= "release" and (obj.status or {}).failures or {}) do
            -- Someone has stopped a roll in GKE. With this prefix, a retry lifts only that.
            if failure.reason == "UpgradeHalted" then
              annotations[live .. "retry"] = "resume " .. obj.metadata.resourceVersion
            end
          end
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: resume-upgrade
        action.lua: |
          local action, live = "resume-upgrade", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
          -- release and resume-upgrade.
          for _, key in ipairs(action == "release" and { "hold" } or { "cancel", "rollback", "downgrade" }) do
            annotations[live .. key] = nil
          end
          for _, failure in ipairs(action ~= "release" and (obj.status or {}).failures or {}) do
            -- Someone has stopped a roll in GKE. With this prefix, a retry lifts only that.
            if failure.reason == "UpgradeHalted" then
              annotations[live .. "retry"] = "resume " .. obj.metadata.resourceVersion
            end
          end
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: suspend
        action.lua: |
          local action, live = "suspend", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
          -- suspend and resume.
          obj.spec.suspend = action == "suspend"
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: resume
        action.lua: |
          local action, live = "resume", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
          -- suspend and resume.
          obj.spec.suspend = action == "suspend"
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: approve
        action.lua: |
          local action, live = "approve", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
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
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: approve-destroy
        action.lua: |
          local action, live = "approve-destroy", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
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
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: run-now
        action.lua: |
          local action, live = "run-now", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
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
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: run-now-destroy
        action.lua: |
          local action, live = "run-now-destroy", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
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
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: revoke
        action.lua: |
          local action, live = "revoke", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
          annotations[live .. "approve"] = nil
          annotations[live .. "run-now"] = nil
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: cancel
        action.lua: |
          local action, live = "cancel", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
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
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: rollback
        action.lua: |
          local action, live = "rollback", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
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
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: rollback-downgrade
        action.lua: |
          local action, live = "rollback-downgrade", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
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
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
  resource.customizations.health.gke-operator.dev_GkeNodePool: |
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
  resource.customizations.actions.gke-operator.dev_GkeNodePool: |
    discovery.lua: |
      local annotations = obj.metadata.annotations or {}
      local status = obj.status or {}
      local actions = {}

      local function offer(name, enabled)
        actions[name] = { disabled = not enabled }
      end

      local function is_set(key)
        return annotations["live.gke-operator.dev/" .. key] ~= nil
      end

      offer("retry", true)
      offer("keep", obj.metadata.deletionTimestamp ~= nil and obj.spec.deletionPolicy == "Delete")
      offer("hold", not is_set("hold"))
      offer("release", is_set("hold"))
      local is_stopped_in_gke = false
      for _, failure in ipairs(status.failures or {}) do
        is_stopped_in_gke = is_stopped_in_gke or failure.reason == "UpgradeHalted"
      end
      offer("resume-upgrade", is_set("cancel") or is_set("rollback") or is_stopped_in_gke)
      if obj.kind ~= "GkeCluster" then
        return actions
      end

      local planned, destroys, undo = status.plan ~= nil, false, status.undo or {}
      for _, step in ipairs(planned and status.plan.steps or {}) do
        destroys = destroys or step.impact == "Destroy"
      end
      offer("suspend", not obj.spec.suspend)
      offer("resume", obj.spec.suspend)
      offer("approve", planned and not destroys)
      offer("approve-destroy", destroys)
      offer("run-now", planned and not destroys)
      offer("run-now-destroy", destroys)
      offer("revoke", is_set("approve") or is_set("run-now"))
      offer("cancel", undo.cancel ~= nil and not is_set("cancel") and not is_set("rollback"))
      local is_under_way = false
      for _, upgrade in ipairs(undo.upgrades or {}) do
        is_under_way = is_under_way or upgrade.state ~= "Finished"
      end
      offer("rollback", undo.rollback ~= nil and is_under_way and not is_set("rollback"))
      offer("rollback-downgrade", undo.downgrade ~= nil)
      return actions
    definitions:
      - name: retry
        action.lua: |
          local action, live = "retry", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
          -- Any new value will do, and this very write changes the resource version.
          annotations[live .. "retry"] = obj.metadata.resourceVersion
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: keep
        action.lua: |
          local action, live = "keep", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
          -- Kubernetes cannot undo a deletion. So the object goes, GKE stays as it is, and the next sync brings the object back.
          if obj.metadata.deletionTimestamp == nil then
            error("it is not being deleted")
          end
          obj.spec.deletionPolicy = "Orphan"
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: hold
        action.lua: |
          local action, live = "hold", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
          annotations[live .. "hold"] = "set in Argo CD"
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: release
        action.lua: |
          local action, live = "release", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
          -- release and resume-upgrade.
          for _, key in ipairs(action == "release" and { "hold" } or { "cancel", "rollback", "downgrade" }) do
            annotations[live .. key] = nil
          end
          for _, failure in ipairs(action ~= "release" and (obj.status or {}).failures or {}) do
            -- Someone has stopped a roll in GKE. With this prefix, a retry lifts only that.
            if failure.reason == "UpgradeHalted" then
              annotations[live .. "retry"] = "resume " .. obj.metadata.resourceVersion
            end
          end
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
      - name: resume-upgrade
        action.lua: |
          local action, live = "resume-upgrade", "live.gke-operator.dev/"
          local annotations = obj.metadata.annotations or {}
          local before = {}
          for key, value in pairs(annotations) do before[key] = value end
          -- release and resume-upgrade.
          for _, key in ipairs(action == "release" and { "hold" } or { "cancel", "rollback", "downgrade" }) do
            annotations[live .. key] = nil
          end
          for _, failure in ipairs(action ~= "release" and (obj.status or {}).failures or {}) do
            -- Someone has stopped a roll in GKE. With this prefix, a retry lifts only that.
            if failure.reason == "UpgradeHalted" then
              annotations[live .. "retry"] = "resume " .. obj.metadata.resourceVersion
            end
          end
          -- The history says where an order came from.
          for _, order in ipairs({ "approve", "run-now", "hold", "cancel", "rollback", "downgrade", "retry" }) do
            local value = annotations[live .. order]
            if value ~= before[live .. order] then
              annotations[live .. order .. "-by"] = value and "Argo CD for " .. value
            end
          end
          -- Lua cannot tell an empty map from an empty list.
          obj.metadata.annotations = next(annotations) and annotations or nil
          return obj
