"""Oracles: the ways in which a search asks a model about candidates."""
