"""What every oracle does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ils._models import Model
from ils._tabular.encoding import TableEncoder
from ils._utils.chunks import chunks
from ils.counterfactuals.candidates import Batch
from ils.counterfactuals.target import Target


@dataclass(frozen=True)
class Subject:
    """A model of frames, and the rows to explain: as a frame that it takes, and as codes."""

    model: Model
    encoder: TableEncoder
    rows: pd.DataFrame
    codes: np.ndarray
    sample: np.ndarray  # the codes of some training rows


class Oracle(ABC):
    """Turns candidates into what `model` reads. A subclass may answer `hits` or `margins` a faster way."""

    model: Model
    follows_space = False  # whether the model sees rows only through the latent space
    cheap_batch = 1024  # about this many candidates cost no more than the call itself
    voters = 10  # how many neighbours say which way a class lies
    # The rows' predictions, if the oracle knows them. The model then confirms them along with the answers.
    predicted: np.ndarray | None = None

    def __init__(self, subject: Subject) -> None:
        self.model = subject.model

    @classmethod
    def serves(cls, subject: Subject) -> bool:
        return True

    @classmethod
    def serving(cls, subject: Subject) -> Oracle | None:
        return cls(subject) if cls.serves(subject) else None

    @abstractmethod
    def inputs(self, batch: Batch, parts: Iterable[slice]) -> Iterator[Any]:
        """Each part of the batch, as `model` reads it."""

    def hits(self, batch: Batch, target: Target) -> np.ndarray:
        return self.ask(target.hits, batch)

    def margins(self, batch: Batch, target: Target) -> np.ndarray:
        return self.ask(target.margins, batch)

    def ask_once(self, model: Model, rows: pd.DataFrame) -> tuple[Model, Any]:
        """A model and inputs that say what `model` says of `rows`, if that can spare it a second call."""
        return model, rows

    def ranks_hits_first(self, target: Target) -> bool:
        """Whether every hit has a greater margin than every miss."""
        return len(self.model.classes) <= 2

    def ask(self, question: Callable[[Any, Any, np.ndarray], np.ndarray], batch: Batch) -> np.ndarray:
        width = max(128, batch.states.shape[1], len(self.model.classes))
        parts, row = list(chunks(len(batch), width, 1 << 21)), batch.row[batch.parent]
        asked = zip(parts, self.inputs(batch, parts), strict=True)
        return np.concatenate([question(self.model, inputs, row[part]) for part, inputs in asked])
