"""The commands, the sweep and the report."""
