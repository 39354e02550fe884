"""No silent setting: whatever a command names must reach a cell."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ilsbench.scripts.experiments import tasks
from ilsbench.scripts.sweep.config import CHOOSERS, Job, is_shipped

type Path = tuple[str, ...]

# A command that is narrowed to fewer tasks or datasets often keeps these, so they get a note and no error.
_ONLY_NOTED = ("k", "methods", "metrics", "searches", "small", "dataset")


@dataclass
class Usage:
    """What a job's cells were planned from.

    Attributes
    ----------
    cells : the datasets on which each task has a cell.
    read : the paths of the settings that those were planned from.
    chosen : for each method, search and metric, whether it runs on images, on tables, or on both.
    """

    job: Job
    datasets: list[str]
    cells: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    read: set[Path] = field(default_factory=set)
    chosen: set[tuple[str, str, bool]] = field(default_factory=set)

    @property
    def left_out(self) -> dict[str, list[str]]:
        found = {
            task: [name for name in self.datasets if name not in self.cells[task]]
            for task in self.job.settings["tasks"]
        }
        return {task: names for task, names in found.items() if names}

    @property
    def requested(self) -> list[str]:
        """The datasets that the user asked for. The others are defaults, which the tasks may pass over."""
        is_named = ("datasets",) in self.job.named
        return [name for name in self.datasets if is_named or not is_shipped("dataset", name)]

    def reaches_a_cell(self, path: Path) -> bool:
        if path[0] not in CHOOSERS:
            return any(own[: len(path)] == path[: len(own)] for own in self.read)
        kinds = {
            is_images for group, name, is_images in self.chosen if (group, name)[: len(path)] == path[:2]
        }
        if len(path) < 3:
            return bool(kinds)
        if path[2] == "for_images":
            return True in kinds
        is_replaced = path[2] in (self.job.settings[path[0]][path[1]].get("for_images") or {})
        return False in kinds if is_replaced else bool(kinds)


def check_usage(usages: Sequence[Usage]) -> None:
    """Refuse what has no effect in any job of the command, and note what a task leaves out."""
    planned = {(task, name) for usage in usages for task, names in usage.cells.items() for name in names}
    notes = []
    for usage in usages:
        own_tasks = usage.job.settings["tasks"]
        for name in usage.requested:
            if not any(name == dataset for _, dataset in planned):
                raise ValueError(f"The dataset {name} gets no cell. {_needs(own_tasks, name)}")
        for task in own_tasks if ("tasks",) in usage.job.named else []:
            if not any(task == own for own, _ in planned):
                raise ValueError(
                    f"The task {task} gets no cell on {', '.join(usage.datasets)}. {_needs([task])}"
                )
        if not any(usage.cells.values()):
            raise ValueError(f"These settings leave no cell to run. {_needs(own_tasks)}")
        for path in _unused(usage, usages):
            message = f"{'.'.join(path)} affects no cell. {_why(path, usage)}"
            if path[0] not in _ONLY_NOTED:
                raise ValueError(message)
            notes.append(message)
        notes += (
            f"The task {task} has no cell for {', '.join(names)}." for task, names in usage.left_out.items()
        )
    for note in dict.fromkeys(notes):
        warnings.warn(note, stacklevel=1)


def _unused(usage: Usage, usages: Sequence[Usage]) -> Iterator[Path]:
    for path in usage.job.named:
        is_tracked = path[0] in (*CHOOSERS, *_ONLY_NOTED, *tasks())
        if is_tracked and not any(path in other.job.named and other.reaches_a_cell(path) for other in usages):
            yield path


def _needs(names: Iterable[str], dataset: str = "NAME") -> str:
    return " ".join(
        f"The task {name} needs {tasks()[name].needs.replace('NAME', dataset)}." for name in names
    )


def _why(path: Path, usage: Usage) -> str:
    if path[0] in CHOOSERS and len(path) > 1:
        if usage.reaches_a_cell(path[:2]):
            kind = (
                "no dataset is of images"
                if path[2] == "for_images"
                else "for_images replaces it on every dataset"
            )
            return f"Here {kind}."
        if path[0] == "metric" and path[1] in usage.job.settings["metrics"]:
            return "metrics=[…] is for the embedding task. Table 5 takes counterfactual.metrics=[…]."
        return f"No task here runs {path[1]}. Name it in {CHOOSERS[path[0]]}=[…], or leave this out."
    if path[0] in tasks() and path[0] not in usage.job.settings["tasks"]:
        return f"Add {path[0]} to tasks=[…], or leave the setting out."
    return "The command's tasks do not read it on these datasets."
