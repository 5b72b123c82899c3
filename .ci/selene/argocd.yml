# What Argo CD gives a script, and what deploy/argocd/generate puts before an action.
base: lua51
globals:
  obj: {any: true}
  annotations: {any: true}
  action: {property: read-only}
  before: {any: true}
  live: {property: read-only}
