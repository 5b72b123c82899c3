annotations[live .. "approve"] = nil
annotations[live .. "run-now"] = nil
