"""What the checks share: the run's settings and data, and the line that each prints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ilsbench.datasets.loading import Split, load_split
from ilsbench.scripts.experiments.embedding import InputSpace, make_method
from ilsbench.scripts.sweep.config import compose_jobs
from ilsbench.scripts.sweep.plan import for_data

SMALL = ("credit", "clean1", "madelon", "sonar", "soybean", "anneal")
SEED = 0


@dataclass(frozen=True)
class Check:
    what: str
    found: str
    published: str = ""


class Setup:
    """The paper experiment's settings, after Hydra overrides."""

    def __init__(self, overrides: Sequence[str] = ()) -> None:
        self.settings: dict[str, Any] = compose_jobs(list(overrides))[0].settings

    def split(self, name: str, max_rows: int | None = None, **changes: Any) -> Split:
        return load_split(self.settings["dataset"][name] | changes, max_rows or self.settings["max_rows"])

    def space(self, name: str, max_rows: int | None = None) -> InputSpace:
        return InputSpace(self.split(name, max_rows), SEED)

    def embeddings(self, space: InputSpace, method: str, dimensions: Sequence[int]) -> Iterator[np.ndarray]:
        """The training rows at each k, embedded with the method's settings for tables."""
        settings = for_data(self.settings["method"][method], is_images=False)
        for k in dimensions:
            model = make_method(settings, k, SEED)
            latent = model.fit_transform(space.train.copy(), *space.prepared(model, settings))
            yield np.asarray(latent, dtype=float)
