"""Adapters that give scikit-learn models, torch modules and functions one interface."""
