"""Mistakes in a job's settings, found before any cell runs."""

import inspect
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any

from ilsbench.datasets.loading import check_names
from ilsbench.scripts.sweep.config import CATALOGUED, Settings

TASKS = ("embedding", "counterfactual", "images", "label_gain", "peers")
# Read by the harness, and never passed to a method's class.
OWN_KEYS = ("_target_", "for_images", "max_rows")
# Set for each cell, from `k` and `seeds`.
CELL_KEYS = {"n_components": "k", "random_state": "seeds"}


def check_settings(settings: Settings) -> None:
    _check_shapes(settings)
    check_names("tasks", "task", settings["tasks"], TASKS)
    check_names("searches", "search", settings["searches"], settings["search"])
    check_names("peers.methods", "peer", settings["peers"]["methods"], settings["peer"])
    check_names("small.variants", "method", settings["small"]["variants"], settings["method"])
    for task in ("counterfactual", "images", "peers"):
        check_names(f"{task}.datasets", "dataset", settings[task]["datasets"], settings["dataset"])
    for task in ("counterfactual", "images"):
        for name, entry in settings[task]["datasets"].items():
            where = f"{task}.datasets.{name}"
            check_names(where, "setting", entry, ("k", "neighbours", "view"))
            for key in ("k", "neighbours"):
                _check_whole(f"{where}.{key}", [entry.get(key)])

    _check_whole("k", settings["k"])
    _check_whole("seeds", settings["seeds"], least=0)
    _check_whole("small.extra_seeds", settings["small"]["extra_seeds"], least=0)
    _check_whole("small.below_rows", [settings["small"]["below_rows"]], least=0)
    _check_whole("threads", [settings["threads"]])
    _check_whole("label_gain.k", [settings["label_gain"]["k"]])
    for task in ("counterfactual", "peers"):
        _check_whole(f"{task}.max_rows", [settings[task]["max_rows"]])
    if settings["max_rows"] is not None:
        _check_whole("max_rows", [settings["max_rows"]], least=2)
    if settings["executor"].get("workers") is not None:
        _check_whole("executor.workers", [settings["executor"]["workers"]])
    for name in ("timeout", "warm_up_timeout", "memory_gb"):
        value = settings[name]
        if value is not None and not (type(value) in (int, float) and value > 0):
            raise ValueError(f"{name} takes a positive number or null, not {value!r}.")


def check_class(where: str, settings: Settings, shipped: Settings) -> None:
    """Check the names that `shipped`, our own YAML file, does not vouch for.

    Only those, because importing every class would take longer than a small run.
    """
    given = {key: value for key, value in settings.items() if key not in OWN_KEYS}
    added = [key for key in given if key not in shipped]
    words = {
        key: value for key, value in given.items() if isinstance(value, str) and value != shipped.get(key)
    }
    target = settings.get("_target_")
    if shipped and target == shipped.get("_target_") and not added and not words:
        return
    for key in CELL_KEYS.keys() & added:
        raise ValueError(f"{where}.{key} is set for each cell. Use {CELL_KEYS[key]}=[…].")
    if target is None:
        if not shipped:
            raise ValueError(f"{where} needs `_target_`, the dotted name of its class.")
        check_names(where, "setting", added, shipped)
        return
    try:
        made = resolve_name(target)
        parameters = inspect.signature(made).parameters.values()
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise ValueError(f"{where}: cannot import {target}: {error}") from None
    if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
        names = [parameter.name for parameter in parameters if parameter.name not in CELL_KEYS]
        check_names(where, "setting", added, names)
    # A scikit-learn estimator knows the choices for its own settings.
    has_defaults = all(parameter.default is not parameter.empty for parameter in parameters)
    if has_defaults and hasattr(made, "_parameter_constraints"):
        made(**words)._validate_params()


def _check_shapes(settings: Settings) -> None:
    """Refuse one value where several belong: a word would be read as a list of its letters."""
    for group in CATALOGUED:
        for name, entry in settings[group].items():
            _check_mapping(f"{group}.{name}", entry)
            _check_mapping(f"{group}.{name}.for_images", entry.get("for_images") or {})
            _check_whole(f"{group}.{name}.image_shape", entry.get("image_shape") or [])
    for task in ("counterfactual", "images", "peers"):
        for name, entry in settings[task]["datasets"].items():
            _check_mapping(f"{task}.datasets.{name}", entry)
    for name, entry in settings["peers"]["datasets"].items():
        check_names(f"peers.datasets.{name}", "setting", entry, ["frozen"])
        _check_list(f"peers.datasets.{name}.frozen", entry.get("frozen") or [])
    for name, variants in settings["small"]["variants"].items():
        _check_list(f"small.variants.{name}", variants or [])
        for variant in variants or []:
            if not isinstance(variant, str | dict):
                raise ValueError(
                    f"small.variants.{name} takes names of methods, or settings, not {variant!r}."
                )
    for task, key in (("peers", "methods"), ("images", "targets"), ("label_gain", "label_weights")):
        _check_list(f"{task}.{key}", settings[task][key])


def _check_mapping(where: str, value: Any) -> None:
    if not isinstance(value, dict):
        raise ValueError(f"{where} takes settings, not {value!r}. Write {where}.SETTING=VALUE.")


def _check_list(where: str, value: Any) -> None:
    if not isinstance(value, list):
        raise ValueError(f"{where} takes a list. Write {where}=[{value}].")


def _check_whole(where: str, values: Iterable[Any], least: int = 1) -> None:
    for value in values if isinstance(values, list) else [None]:
        if type(value) is not int or not least <= value < 2**32:
            raise ValueError(f"{where} takes whole numbers from {least}, not {values!r}.")
