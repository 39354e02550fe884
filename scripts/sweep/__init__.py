"""Lists the cells of a run, computes the missing ones and records each outcome."""
