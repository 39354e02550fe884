"""Cheap signs that a model has changed. Each call takes them, so that nothing read from it is stale."""

import hashlib
import io
import pickle
from types import FunctionType
from typing import Any

import numpy as np


def checksum(array: np.ndarray) -> int:
    """A sum of the array's bytes. It runs at the speed of memory, which a forest of 100 MB needs."""
    raw = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return hash(raw.tobytes()) if len(raw) < 1 << 14 or len(raw) % 8 else int(raw.view(np.uint64).sum())


def digest(value: Any) -> bytes:
    """A hash of all that a pickle of `value` would hold."""
    stream = io.BytesIO()
    _Pickler(stream).dump(value)
    return hashlib.sha1(stream.getbuffer(), usedforsecurity=False).digest()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # A lambda, or a class made inside a function, has no name to be pickled by.
        if isinstance(value, FunctionType | type) and "<" in value.__qualname__:
            return int, (id(value),)
        return NotImplemented
