"""The one interface of a counterfactual search, for Table 5, Fig. 4 and the peers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ilsbench.baselines.latent_model import LatentModel


@dataclass(frozen=True)
class Setup:
    """What a search is given before it sees any row to explain.

    Attributes
    ----------
    model : the fitted classifier. `predict` and `predict_proba` take a frame, and its classes are 0, 1, …
    train, labels : its training rows, and their classes.
    frozen : the names of the columns that may not change.
    seed : for the search's own random draws.
    latent : the same classifier as a function of encoded rows. None for the peers' model, which has no space.
    """

    model: Any
    train: pd.DataFrame
    labels: np.ndarray
    frozen: list[str]
    seed: int
    latent: LatentModel | None = None


class Search(Protocol):
    """A class whose constructor takes the settings of its YAML file."""

    def fit(self, setup: Setup) -> None: ...

    def explain(self, rows: pd.DataFrame, targets: np.ndarray) -> pd.DataFrame | np.ndarray:
        """One line a row, in order: its counterfactual, or the row itself where none was found.

        Where `setup.latent` is given, the lines may instead be an array of encoded points.
        """


class EncodedSearch(ABC):
    """A search that moves freely in the encoded space, as the paper's baselines do."""

    def fit(self, setup: Setup) -> None:
        self._setup = setup

    def explain(self, rows: pd.DataFrame, targets: np.ndarray) -> pd.DataFrame | np.ndarray:
        model = latent_model(self._setup, self)
        return self.search(model, model.encode(rows), targets, self._setup.seed)

    @abstractmethod
    def search(self, model: LatentModel, rows: np.ndarray, targets: np.ndarray, seed: int) -> np.ndarray:
        """One encoded point a row. Where it finds nothing, that is the row itself."""


class NeedsSpace(Exception):
    """The search works in a latent space, and the model has none."""


def latent_model(setup: Setup, search: object) -> LatentModel:
    if setup.latent is None:
        raise NeedsSpace(f"{type(search).__name__} needs a latent space, and this model has none")
    return setup.latent
