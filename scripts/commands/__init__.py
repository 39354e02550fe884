"""The sub-commands of `ils`."""
