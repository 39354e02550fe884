"""Adapters that give scikit-learn models, torch modules and functions one interface."""

from ils._models.adapted import AdaptedModel, adapt
from ils._models.base import NO_CLASS, Model

__all__ = ["NO_CLASS", "AdaptedModel", "Model", "adapt"]
