"""What a record says about where it was computed. It names no host, user or folder."""

import platform
import re
import shlex
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from ilsbench.scripts.sweep import resources

PACKAGES = (
    "ils",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "torch",
    "numba",
    "umap-learn",
    "trimap",
    "dice-ml",
)
# The folders of an absolute path. They may hold spaces if it is quoted, or is the whole of a value.
FOLDERS = re.compile(r"""(?:^|(?<=['"=]))~?/[^'",\n]*/|(?<![\w./~)\]])~?/(?!/)[^\s'",]*/""")


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in PACKAGES:
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            continue
    return found


@cache
def hardware() -> dict[str, Any]:
    listing = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else None
    return {
        "cpu": model[1] if model else platform.processor() or platform.machine(),
        "cores": resources.cores(),
        "memory_gb": round(resources.memory_gb()),
        "system": platform.system(),
    }


def without_paths(value: Any) -> Any:
    """Cut each absolute path in the value's text down to its last name."""
    if isinstance(value, dict):
        return {key: without_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_paths(item) for item in value]
    return FOLDERS.sub("", value) if isinstance(value, str) else value


def command_text(arguments: list[str]) -> str:
    """Return the command for a report, without what only says where and how it ran."""
    kept = [text for text in arguments if not re.match(r"\+*(executor|rerun|report)\b", text)]
    return shlex.join(["ils-reproduce", *(without_paths(text.rstrip("/")) for text in kept)])
