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
  resource.customizations.actions.gke-operator.dev_GkeCluster: |
    discovery.lua: |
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
    definitions:
      - name: suspend
        action.lua: |
          obj.spec.suspend = true
          return obj
      - name: resume
        action.lua: |
          obj.spec.suspend = false
          return obj
      - name: approve
        action.lua: |
          obj.metadata.annotations = obj.metadata.annotations or {}
          obj.metadata.annotations["gke-operator.dev/approve"] = obj.status.plan.id
          return obj
      - name: run-now
        action.lua: |
          obj.metadata.annotations = obj.metadata.annotations or {}
          obj.metadata.annotations["gke-operator.dev/run-now"] = obj.status.plan.id
          return obj
      - name: retry
        action.lua: |
          -- Any new value will do, and this very write changes the resource version.
          obj.metadata.annotations = obj.metadata.annotations or {}
          obj.metadata.annotations["gke-operator.dev/retry"] = obj.metadata.resourceVersion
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
  resource.customizations.actions.gke-operator.dev_GkeNodePool: |
    discovery.lua: |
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
    definitions:
      - name: retry
        action.lua: |
          -- Any new value will do, and this very write changes the resource version.
          obj.metadata.annotations = obj.metadata.annotations or {}
          obj.metadata.annotations["gke-operator.dev/retry"] = obj.metadata.resourceVersion
          return obj
