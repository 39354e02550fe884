"""How a task declares itself. The settings, the plan and the report know a task only through this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Protocol

from ilsbench.metrics.declared import Metric

type Settings = dict[str, Any]


class Stage(IntEnum):
    """Among datasets of one size, earlier stages run first."""

    GRID = 0
    EXPLANATIONS = 1
    ADDITIONS = 2


@dataclass(frozen=True)
class Choice:
    """A method, search or metric as it runs on one dataset, and how it differs from its YAML file."""

    name: str
    settings: Settings
    differences: list[str]


@dataclass(frozen=True, kw_only=True)
class Planned:
    """One cell. `settings` are what the task's `run` gets."""

    stage: Stage
    method: str
    settings: Settings
    seed: int
    k: int | None = None
    differences: Sequence[str] = ()
    space: str = ""
    view: str | None = None


class Planning(Protocol):
    """A job's settings, seen from one dataset. Whatever a task reads through this counts as used."""

    @property
    def dataset(self) -> str: ...

    @property
    def rows(self) -> int: ...

    def setting(self, *path: str) -> Any:
        """The value at this path, or None if there is none."""

    def choice(self, groups: Sequence[str], name: str, changes: Settings | None = None) -> Choice:
        """The entry of this name in the first of the catalogue's `groups` that has it."""


@dataclass(frozen=True, kw_only=True)
class Task:
    """A task's module also has `run(split, settings, k, seed) -> Result`, and may have `warm_up(settings)`.

    Attributes
    ----------
    plan : lists the task's cells on one dataset.
    needs : what a dataset or a command must have to get a cell, for the message when it gets none.
    settings : the defaults of the task's own section of the settings, which has the task's name.
    check : refuses a mistake in the job's settings, before any cell runs.
    metrics : its scores, in the order in which they are shown.
    file : the CSV file with its means over seeds, if it has one.
    timed : whether its cells must run one at a time.
    """

    title: str
    plan: Callable[[Planning], Iterable[Planned]]
    needs: str = ""
    settings: Settings = field(default_factory=dict)
    check: Callable[[Settings], None] = lambda settings: None
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    file: str = ""
    timed: bool = False
    order: int = 100
