"""Books like this one."""
