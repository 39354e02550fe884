"""The container of a saved model: a zip of NumPy arrays, one of which is JSON. No code is run from it."""

import json
import os
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import pandas as pd

from ils._utils.atomic import replacing

FORMAT = 2
# What is read of a file may take this much memory, and so many times the file's size on top.
FREE_BYTES, MOST_GROWTH = 100_000_000, 100
_JSON_GROWTH = 10  # as Python objects
# JSON has no form for these. The first match counts.
_TAGGED: dict[str, tuple[Any, Any, Any]] = {
    "tuple": (tuple, list, tuple),
    "dict": (Mapping, lambda value: [list(pair) for pair in value.items()], dict),
    "timestamp": (datetime, str, pd.Timestamp),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "duration": (pd.Timedelta, str, pd.Timedelta),
    "period": (pd.Period, lambda at: [str(at.start_time), at.freqstr], lambda parts: pd.Period(*parts)),
    "interval": (pd.Interval, lambda at: [at.left, at.right, at.closed], lambda parts: pd.Interval(*parts)),
}


class _Refusal(ValueError):
    """The file may be whole, but this release will not read it."""


class Arrays:
    """A file's arrays. Each is unpacked only if it is asked for, and only within the limit on memory."""

    def __init__(self, archive: ZipFile, file_size: int) -> None:
        self._archive, self._room = archive, _room(file_size)

    def read(self, name: str, *shape: int | None, kinds: str = "f") -> np.ndarray:
        """The array, which must have this shape. None stands for any length."""
        entry = self._archive.getinfo(f"{name}.npy")
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise ValueError(f"{name} is packed in an unknown way")
        self._room -= _memory(name, entry.file_size)
        if self._room < 0:
            raise _Refusal(
                f"would unpack to more than the limit, which is {FREE_BYTES // 10**6} MB "
                f"plus {MOST_GROWTH} times its size. It is damaged, or is not an ILS model."
            )
        with self._archive.open(entry) as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            is_whole = not member.read(1)  # reaching the end compares the checksum
        fits = array.ndim == len(shape) and all(
            wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        )
        if not (is_whole and fits and array.dtype.kind in kinds):
            raise ValueError(f"{name} has the wrong shape or type")
        return array


def write(header: Mapping[str, Any], arrays: dict[str, Any], path: str | os.PathLike[str]) -> None:
    text = json.dumps({"format": FORMAT} | {name: _to_json(value) for name, value in header.items()})
    arrays = {"header": np.frombuffer(text.encode(), dtype=np.uint8), **arrays}
    with replacing(path) as temporary:
        with temporary.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)
        with ZipFile(temporary) as packed:
            needed = sum(_memory(at.filename.removesuffix(".npy"), at.file_size) for at in packed.infolist())
        if needed > _room(temporary.stat().st_size):  # so regular that `read` would refuse it
            with temporary.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)


def read[T](path: str | os.PathLike[str], build: Callable[[dict[str, Any], Arrays], T]) -> T:
    """What `build` makes of the file's header and arrays."""
    with open(path, "rb") as file:  # noqa: PTH123
        try:
            return _unpack(file, build)
        except _Refusal as error:
            raise ValueError(f"{path} {error}") from None
        # One wrong bit can make zipfile, zlib, NumPy's parser or json raise almost anything.
        except Exception as error:
            raise ValueError(f"{path} is not an ILS model, or is truncated or damaged ({error}).") from None


def _unpack[T](file: IO[bytes], build: Callable[[dict[str, Any], Arrays], T]) -> T:
    with ZipFile(file) as archive:
        arrays = Arrays(archive, os.fstat(file.fileno()).st_size)
        header = json.loads(arrays.read("header", None, kinds="u").tobytes())
        if header["format"] > FORMAT:
            raise _Refusal(
                f"has format {header['format']}, from a newer ILS; this one reads up to {FORMAT}. "
                "Upgrade ILS."
            )
        return build({name: _from_json(value) for name, value in header.items()}, arrays)


def _room(file_size: int) -> int:
    return FREE_BYTES + MOST_GROWTH * file_size


def _memory(name: str, size: int) -> int:
    return size * _JSON_GROWTH if name == "header" else size


def _to_json(value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):  # `tolist` may turn these into counts
        value = pd.Series([value]).iloc[0]
    if isinstance(value, np.generic | np.ndarray | pd.Index | pd.Series):
        value = value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | range | set):
        return [_to_json(item) for item in value]
    for tag, (kind, write, _) in _TAGGED.items():
        if isinstance(value, kind):
            return {tag: _to_json(write(value))}
    raise ValueError(f"Cannot save {value!r}: names, levels and parameters must be text, numbers or dates.")


def _from_json(value: Any) -> Any:
    if isinstance(value, dict):
        ((tag, content),) = value.items()
        return _TAGGED[tag][2](_from_json(content))
    return [_from_json(item) for item in value] if isinstance(value, list) else value
