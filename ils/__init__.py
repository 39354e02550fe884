"""Interpretable Latent Space (Bodria, Guidotti, Giannotti and Pedreschi, 2022)."""

# scikit-learn and matplotlib take seconds to import, which `ils --help` and `ils report` should not pay.
lazy import ils.plots as plots
lazy import ils.storage as storage
lazy from ils._latent.neighbours import KNN
lazy from ils.classifier import ILSClassifier
lazy from ils.counterfactuals.answers import Answers
lazy from ils.explainer import Explainer
lazy from ils.explorer.launch import explore
lazy from ils.robustness import refits
lazy from ils.space import ILS
lazy from ils.storage import load

__all__ = [
    "ILS",
    "KNN",
    "Answers",
    "Explainer",
    "ILSClassifier",
    "explore",
    "load",
    "plots",
    "refits",
    "storage",
]
