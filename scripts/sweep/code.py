"""Digests of a user's own code, so that editing it makes its cells stale."""

import ast
import hashlib
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, resolve_name
from itertools import accumulate
from pathlib import Path
from typing import Any

# What our own YAML files name. Hours of cells rest on these, so only `rerun` computes them again.
# A module that a user adds beside them is the user's.
SHIPPED = (
    *(
        f"ilsbench.baselines.{name}."
        for name in (
            "adam_ils",
            "dice",
            "gradient_descent",
            "greedy_scan",
            "growing_spheres",
            "peers",
            "raw",
            "trimap",
            "umap",
            "vae",
        )
    ),
    *(
        f"ilsbench.metrics.{name}."
        for name in (
            "fit_seconds",
            "knn_accuracy",
            "nn_accuracy",
            "outlier_change",
            "svm_accuracy",
            "triplet_accuracy",
        )
    ),
)


def targets(settings: Any) -> Iterator[str]:
    """Every `_target_` in the settings, however deep."""
    if isinstance(settings, dict):
        if "_target_" in settings:
            yield str(settings["_target_"])
        settings = list(settings.values())
    if isinstance(settings, list):
        for value in settings:
            yield from targets(value)


def own_code(names: frozenset[str]) -> dict[str, str]:
    """A digest of each module that holds one of these targets, or that those import, if not installed."""
    digests: dict[str, str] = {}
    pending = [name for name in names if not name.startswith(SHIPPED)]
    while pending:
        for spec in _own_modules(pending.pop()):
            if spec.name not in digests and spec.origin:
                source = Path(spec.origin).read_bytes()
                digests[spec.name] = hashlib.sha256(source).hexdigest()[:16]
                if spec.origin.endswith(".py"):
                    pending += (name for name in _imports(source, spec) if not name.startswith("ilsbench"))
    return dict(sorted(digests.items()))


def _own_modules(name: str) -> Iterator[ModuleSpec]:
    """The modules along a dotted name, up to the first that is installed or is none."""
    for prefix in accumulate(name.split("."), "{}.{}".format):
        if prefix in ("ilsbench", "ilsbench.baselines", "ilsbench.metrics"):
            continue
        try:
            spec = find_spec(prefix)
        except ImportError, ValueError:
            return
        if (
            spec is None
            or prefix == "ils"
            or (spec.origin and not (spec.has_location and _is_own(spec.origin)))
        ):
            return
        yield spec
        if spec.submodule_search_locations is None:
            return


def _is_own(file: str) -> bool:
    path = Path(file).resolve()
    return not {"site-packages", "dist-packages"} & set(path.parts) and not path.is_relative_to(
        _standard_library()
    )


@cache
def _standard_library() -> Path:
    return Path(sysconfig.get_path("stdlib")).resolve()


def _imports(source: bytes, spec: ModuleSpec) -> Iterator[str]:
    """Those inside functions too, which importing the module would not show."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError as error:
        raise ValueError(f"{spec.name}, line {error.lineno}: {error.msg}.") from None
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (spec.parent or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), spec.parent)
            yield from (f"{module}.{alias.name}" for alias in node.names)
