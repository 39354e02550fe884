"""The tasks of a sweep. A module here that has a `TASK` is one, under the module's name."""

import pkgutil
from functools import cache
from importlib import import_module

from ilsbench.scripts.experiments.task import Task


@cache
def tasks() -> dict[str, Task]:
    """Every task, in its `order`. The modules import their heavy libraries lazily, so this is quick."""
    modules = {
        found.name: import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    }
    declared = {name: module.TASK for name, module in modules.items() if hasattr(module, "TASK")}
    return dict(sorted(declared.items(), key=lambda item: item[1].order))
