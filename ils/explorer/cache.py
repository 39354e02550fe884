"""Trained weights on disk, as plain arrays under a hash of all that they depend on."""

import hashlib
import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ils._utils.atomic import replacing

Arrays = dict[str, np.ndarray]


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ils", "explorer")


def cached(name: str, inputs: Sequence[Any], train: Callable[[], Arrays], enabled: bool) -> Arrays:
    """What `train` returns for `inputs`: arrays, or values with a faithful repr."""
    if not enabled:
        return train()
    path = cache_folder() / f"{name}-{_digest(inputs)}.npz"
    try:
        with path.open("rb") as file:
            return dict(np.load(file, allow_pickle=False))
    except OSError, ValueError, EOFError, BadZipFile:
        arrays = train()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as temporary:
            np.savez(temporary, allow_pickle=False, **arrays)
    except OSError as error:
        warnings.warn(f"The next start will train again: cannot write the cache ({error}).", stacklevel=2)
    return arrays


def _digest(inputs: Sequence[Any]) -> str:
    digest = hashlib.sha256()
    for item in inputs:
        if isinstance(item, np.ndarray):
            digest.update(repr((item.shape, item.dtype)).encode())
            digest.update(np.ascontiguousarray(item).data)
        else:
            digest.update(repr(item).encode())
    return digest.hexdigest()[:32]
