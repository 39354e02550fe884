"""OpenML's datasets by id, cached as one Parquet file each."""

import os
import sys
import warnings
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ils._utils.atomic import replacing
from ilsbench.datasets.published import SHAPES
lazy from ilsbench.datasets.openml_download import download

FORMAT = 1


class DamagedFile(ValueError):
    pass


class DownloadFailed(ConnectionError):
    """Every attempt has failed. Other datasets may still arrive."""


def data_folders() -> list[Path]:
    """Return the folders to look in: ILS_DATA_DIR, which may be read-only, then the user's cache."""
    own = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ils"
    given = os.environ.get("ILS_DATA_DIR")
    return [Path(given).expanduser(), own] if given else [own]


def fetch(name: str, openml_id: int) -> pd.DataFrame:
    """Return a dataset with its target column, from NAME.parquet in the cache or else from OpenML."""
    paths = [folder / f"{name}.parquet" for folder in data_folders()]
    problem = f"There is no {paths[0]}"
    for path in filter(Path.is_file, paths):
        try:
            frame = _read(path, openml_id)
        except DamagedFile:
            problem = f"{path} is damaged"
            continue
        # A user may have put this file here on purpose, so it is not refused as a download would be.
        if openml_id in SHAPES and (mismatch := SHAPES[openml_id].mismatch(len(frame), frame.columns)):
            warnings.warn(f"{path} {mismatch}. Delete it to download {name} again.", stacklevel=2)
        return frame

    advice = (
        f"Point ILS_DATA_DIR at a folder that holds {name}.parquet (OpenML id {openml_id}), "
        "copied from a machine that reaches OpenML"
    )
    if os.environ.get("ILS_OFFLINE", "0") not in ("", "0"):
        raise FileNotFoundError(f"{problem}, and ILS_OFFLINE forbids a download. {advice}, or unset it.")
    destination = next((path for path in paths if _writable(path.parent)), None)
    if destination is None:
        raise PermissionError(f"{problem}, and no download can be written there. {advice}.")
    print(f"Downloading OpenML id {openml_id} to {destination}", file=sys.stderr)
    try:
        frame, target = download(name, openml_id)
    except ConnectionError as error:
        raise DownloadFailed(f"The download of {name} failed ({error}). {advice}.") from None
    frame.attrs = {"format": FORMAT, "openml_id": openml_id, "target": target}
    with replacing(destination) as temporary:
        frame.to_parquet(temporary, compression="zstd", write_page_checksum=True)
    return _read(destination, openml_id)


def read_copy(file: str, openml_id: int) -> pd.DataFrame:
    """Read a file that stands in for a download. A bare name is also looked for in the cache."""
    places = [Path(file).expanduser(), *(folder / file for folder in data_folders())]
    path = next(filter(Path.is_file, places), None)
    if path is None:
        raise FileNotFoundError(f"There is no {file}, here or in {data_folders()[0]}.")
    return _read(path, openml_id)


def _read(path: Path, openml_id: int) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(path, page_checksum_verification=True)
    except PermissionError:
        raise
    except pa.ArrowException, OSError:
        raise DamagedFile(f"{path} is damaged, or is not a Parquet file.") from None
    # A file that someone else saved has no marks.
    if frame.attrs.get("format", FORMAT) > FORMAT:
        raise ValueError(f"{path} was written by a newer ILS. Upgrade ILS, or delete the file.")
    if frame.attrs.get("openml_id", openml_id) != openml_id:
        raise ValueError(
            f"{path} holds OpenML id {frame.attrs['openml_id']}, not {openml_id}. "
            "Give the dataset another name, or delete the file."
        )
    # OpenML marks every category as ordered.
    for column in frame.select_dtypes("category"):
        frame[column] = frame[column].cat.as_unordered()
    return frame


def _writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)
