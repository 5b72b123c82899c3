for _, key in ipairs({ "hold", "cancel", "rollback" }) do
  annotations[live .. key] = nil
end
