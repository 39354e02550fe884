"""The searches, and the stages of the sparse one."""
