"""Checks of why some of our values are far from the published ones."""
