annotations[live .. "hold"] = "set in Argo CD"
