"""Mistakes in a job's settings, found before any cell runs."""

import inspect
from pkgutil import resolve_name

from ilsbench.datasets.loading import check_names
from ilsbench.scripts.experiments import tasks
from ilsbench.scripts.experiments.checking import check_mapping, check_whole
from ilsbench.scripts.experiments.sharing import OWN_KEYS
from ilsbench.scripts.sweep.config import CATALOGUED, Settings

# Set for each cell, from `k` and `seeds`.
CELL_KEYS = {"n_components": "k", "random_state": "seeds"}
_INTERFACES = {"search": ("fit", "explain"), "peer": ("fit", "explain")}


def check_settings(settings: Settings) -> None:
    for group in CATALOGUED:
        for name, entry in settings[group].items():
            check_mapping(f"{group}.{name}", entry)
            check_mapping(f"{group}.{name}.for_images", entry.get("for_images") or {})
            check_whole(f"{group}.{name}.image_shape", entry.get("image_shape") or [])
    check_names("tasks", "task", settings["tasks"], tasks())
    for task in tasks().values():
        task.check(settings)

    check_whole("seeds", settings["seeds"], least=0)
    check_whole("threads", [settings["threads"]])
    if settings["max_rows"] is not None:
        check_whole("max_rows", [settings["max_rows"]], least=2)
    if settings["executor"].get("workers") is not None:
        check_whole("executor.workers", [settings["executor"]["workers"]])
    for name in ("timeout", "warm_up_timeout", "memory_gb"):
        value = settings[name]
        if value is not None and not (type(value) in (int, float) and value > 0):
            raise ValueError(f"{name} takes a positive number or null, not {value!r}.")
    check_whole("statistics.resamples", [settings["statistics"]["resamples"]], least=100)
    for name in ("level", "plateau"):
        value = settings["statistics"][name]
        if not (isinstance(value, float) and 0 < value < 1):
            raise ValueError(f"statistics.{name} takes a number between 0 and 1, not {value!r}.")


def check_class(group: str, name: str, settings: Settings, shipped: Settings) -> None:
    """Check the names that `shipped`, our own YAML file, does not vouch for.

    Only those, because importing every class would take longer than a small run.
    """
    where, own_keys = f"{group}.{name}", ("_target_", *OWN_KEYS[group])
    given = {key: value for key, value in settings.items() if key not in own_keys}
    added = [key for key in given if key not in shipped]
    words = {
        key: value for key, value in given.items() if isinstance(value, str) and value != shipped.get(key)
    }
    target = settings.get("_target_")
    is_ours = bool(shipped) and target == shipped.get("_target_")
    if is_ours and not added and not words:
        return
    for key in CELL_KEYS.keys() & added if group in ("method", "metric") else ():
        raise ValueError(f"{where}.{key} is set for each cell. Use {CELL_KEYS[key]}=[…].")
    if target is None:
        raise ValueError(f"{where} needs `_target_`, the dotted name of its class or function.")
    try:
        made = resolve_name(target)
        parameters = inspect.signature(made).parameters.values()
    except Exception as error:  # A user's module may raise anything.
        raise ValueError(f"{where}: cannot import {target}: {error}") from None
    if lacking := [method for method in _INTERFACES.get(group, ()) if not hasattr(made, method)]:
        raise ValueError(
            f"{where}: {target} lacks `{lacking[0]}`. A search has fit(setup) and explain(rows, targets)."
        )
    if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
        names = [
            parameter.name
            for parameter in parameters
            if parameter.name not in CELL_KEYS or group in _INTERFACES
        ]
        check_names(where, "setting", added, [*names, *OWN_KEYS[group]])
    elif is_ours:
        check_names(where, "setting", added, shipped)
    # A scikit-learn estimator knows the choices for its own settings.
    has_defaults = all(parameter.default is not parameter.empty for parameter in parameters)
    if has_defaults and hasattr(made, "_parameter_constraints"):
        made(**words)._validate_params()
