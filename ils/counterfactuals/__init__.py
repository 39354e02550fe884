"""Counterfactual searches and their answers."""
