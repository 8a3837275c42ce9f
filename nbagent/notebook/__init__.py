"""The magics, the trace and approval."""
