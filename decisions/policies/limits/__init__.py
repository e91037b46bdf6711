"""The hard limit on a policy's inspections."""
