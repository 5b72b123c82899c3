-- suspend and resume.
obj.spec.suspend = action == "suspend"
