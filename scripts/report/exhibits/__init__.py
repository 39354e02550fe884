"""The report's tables and figures. What a function under `@exhibit` makes is written and shown."""

import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from importlib import import_module

from ilsbench.scripts.report.data.results import Results
from ilsbench.scripts.report.render.canvas import Picture, house_style
from ilsbench.scripts.report.render.table import Table

type Exhibit = Table | Picture
type Maker = Callable[[Results], Exhibit | Iterable[Exhibit] | None]


class Section(StrEnum):
    """The page's sections, in order, by their headings."""

    CLAIMS = "The paper's claims"
    SPACE = "The space"
    COUNTERFACTUALS = "Counterfactuals"
    MORE = "More results"
    STATISTICS = "Differences and ranks"
    DISTANCE = "Where we differ from the paper"
    RUN = "The run"


@dataclass(frozen=True)
class _Registered:
    make: Maker
    section: Section
    order: int
    task: str


_registered: list[_Registered] = []


def exhibit[M: Maker](section: Section = Section.MORE, order: int = 100, task: str = "") -> Callable[[M], M]:
    """Register a function of the results. `task` names the task whose plain table of scores it replaces."""

    def register(make: M) -> M:
        _registered.append(_Registered(make, section, order, task))
        return make

    return register


def tasks_with_tables() -> set[str]:
    return {each.task for each in _registered}


def exhibits(results: Results) -> dict[Section, list[Exhibit]]:
    """Make them all. One that the run has no cells for is left out."""
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    made: dict[Section, list[Exhibit]] = {section: [] for section in Section}
    with house_style():
        for each in sorted(_registered, key=lambda each: (each.order, each.make.__module__)):
            found = each.make(results)
            made[each.section] += filter(None, found if isinstance(found, Iterable) else [found])
    return {section: own for section, own in made.items() if own}
