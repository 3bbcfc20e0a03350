"""A home's models: what they learn from, when a new one is trained, and which is the current one."""
