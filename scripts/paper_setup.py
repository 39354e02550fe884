"""The paper experiment's settings, data and models, for the scripts that work outside a sweep."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ils._latent.neighbours import KNN
from ilsbench.datasets.loading import Split, load_split
from ilsbench.scripts.experiments.embedding import InputSpace, embed
from ilsbench.scripts.experiments.searching import Subject
from ilsbench.scripts.experiments.sharing import fit_encoder
from ilsbench.scripts.sweep.config import compose_jobs
from ilsbench.scripts.sweep.plan import for_data

SEED = 0


class Setup:
    """`overrides` are Hydra's. Without `max_rows`, a dataset has as many rows as in the run."""

    def __init__(self, overrides: Sequence[str] = ()) -> None:
        self._overrides = list(overrides)

    @cached_property
    def settings(self) -> dict[str, Any]:
        return compose_jobs(self._overrides)[0].settings

    def split(self, name: str, max_rows: int | None = None, **changes: Any) -> Split:
        return load_split(self.settings["dataset"][name] | changes, max_rows or self.settings["max_rows"])

    def encoded(self, name: str, max_rows: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The training and the test rows."""
        split = self.split(name, max_rows)
        encoder = fit_encoder(split)
        return encoder.transform(split.train), encoder.transform(split.test)

    def space(self, name: str, max_rows: int | None = None) -> InputSpace:
        return InputSpace(self.split(name, max_rows), SEED)

    def embeddings(self, space: InputSpace, method: str, dimensions: Sequence[int]) -> Iterator[np.ndarray]:
        """The training rows at each k, embedded with the method's settings for tables."""
        settings = for_data(self.settings["method"][method], is_images=False)
        return (embed(space, settings, k, SEED)[1].latent.coordinates for k in dimensions)

    def table_5_subject(self, name: str) -> tuple[Subject, Split]:
        entry = self.settings["counterfactual"]["datasets"][name]
        split = self.split(name, view=entry.get("view"))
        space = for_data(self.settings["method"]["ils"], split.image_shape is not None)
        settings = {"space": space, "clusters": self.settings["counterfactual"]["clusters"]}
        return Subject(split, settings, entry["k"], KNN(entry["neighbours"]), SEED), split


DEFAULTS = Setup()
