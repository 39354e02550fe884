"""Interpretable Latent Space (Bodria, Guidotti, Giannotti and Pedreschi, 2022)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ils.classifier import ILSClassifier
    from ils.counterfactuals.answers import Answers
    from ils.explainer import Explainer
    from ils.explorer.launch import explore
    from ils.space import ILS
    from ils.storage import load

__all__ = ["ILS", "Answers", "Explainer", "ILSClassifier", "explore", "load"]

_MODULES = {
    "ILS": "space",
    "Answers": "counterfactuals.answers",
    "Explainer": "explainer",
    "ILSClassifier": "classifier",
    "explore": "explorer.launch",
    "load": "storage",
}


def __getattr__(name: str) -> Any:
    # torch takes seconds to import, which `ils --help` and `ils report` should not pay.
    if name == "plots":
        return import_module("ils.plots")
    if name not in _MODULES:
        raise AttributeError(f"module 'ils' has no attribute {name!r}")
    return getattr(import_module(f"ils.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
