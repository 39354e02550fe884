"""Hydra groups: one YAML file for each dataset, method and experiment."""
