"""OpenML's datasets by id, cached as one Parquet file each."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa

from ils._utils.atomic import replacing

FORMAT = 1
STALL_SECONDS = 60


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
            return _read(path, openml_id)
        except DamagedFile:
            problem = f"{path} is damaged"

    advice = (
        f"Point ILS_DATA_DIR at a folder that holds {name}.parquet (OpenML id {openml_id}), "
        "copied from a machine that reaches OpenML"
    )
    if os.environ.get("ILS_OFFLINE", "0") not in ("", "0"):
        raise FileNotFoundError(f"{problem}, and ILS_OFFLINE forbids a download. {advice}, or unset it.")
    destination = next((path for path in paths if _writable(path.parent)), None)
    if destination is None:
        raise PermissionError(f"{problem}, and no download can be written there. {advice}.")
    try:
        _download(openml_id, destination)
    except ConnectionError as error:
        raise ConnectionError(f"{problem}, and its download failed ({error}). {advice}.") from None
    return _read(destination, openml_id)


def read_copy(file: str, openml_id: int) -> pd.DataFrame:
    """Read a file that stands in for a download. A bare name is also looked for in the cache."""
    places = [Path(file).expanduser(), *(folder / file for folder in data_folders())]
    path = next(filter(Path.is_file, places), None)
    if path is None:
        raise FileNotFoundError(f"There is no {file}, here or in {data_folders()[0]}.")
    return _read(path, openml_id)


class DamagedFile(ValueError):
    pass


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


def _download(openml_id: int, destination: Path) -> None:
    """Run the client in a process and a cache of its own: it would keep a corrupt download for good."""
    print(f"Downloading OpenML id {openml_id} to {destination}", file=sys.stderr)
    with TemporaryDirectory() as scratch, replacing(destination) as temporary:
        arguments = [str(openml_id), str(temporary), str(STALL_SECONDS)]
        client = subprocess.run(
            [sys.executable, "-P", "-m", "ilsbench.datasets.openml_download", *arguments],
            env={**os.environ, "OPENML_CACHE_DIR": scratch},
            capture_output=True,
            text=True,
        )
        if client.returncode != 0:
            raise ConnectionError(client.stderr.strip().rpartition("\n")[2])
        _read(temporary, openml_id)
