"""Reads a tree ensemble, and the pipeline before it, as trees that split on the table's own columns."""
