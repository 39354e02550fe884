"""One dataset from an OpenML server.

OpenML's client gives the server's address and parses the files. It does not fetch them, since it sets no
time-out, and on its Parquet route checks nothing.
"""

import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree

import arff
import openml
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import requests
import tenacity

from ils._utils.progress import ProgressBar
from ilsbench.datasets.published import SHAPES

STALL_SECONDS = 30
ATTEMPTS = 4
# Each further wait is twice the last.
FIRST_WAIT_SECONDS = 1.0
CHUNK_BYTES = 1 << 16
NAMESPACES = {"": "http://openml.org/openml"}
# OpenML's code for a database that is too busy to answer.
BUSY = "107"


class Interrupted(ConnectionError):
    """A failure that another attempt may not meet."""


def download(name: str, openml_id: int) -> tuple[pd.DataFrame, str | None]:
    """Return the dataset and the name of its target, or raise ConnectionError with the cause."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        url = f"{openml.config.server.rstrip('/')}/data/{openml_id}"
        description = _retrying(name, _get_description, url, folder / "description.xml")
        target = description.findtext("default_target_attribute", None, NAMESPACES)
        if parquet_url := description.findtext("parquet_url", None, NAMESPACES):
            try:
                path = _retrying(name, _get_parquet, name, parquet_url, folder / "data.pq")
                return _parse(path, description, openml_id), target
            except ConnectionError as error:
                print(f"{name}: {error}. Trying the ARFF file.", file=sys.stderr)
        path = _retrying(name, _get_arff, name, description, folder / "text.arff")
        return _parse(path, description, openml_id), target


def _retrying[T](name: str, attempt: Callable[..., T], *arguments: Any) -> T:
    def announce(state: Any) -> None:
        cause, seconds = state.outcome.exception(), state.next_action.sleep
        print(f"{name}: {cause}. Trying again in {seconds:g} s.", file=sys.stderr)

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(Interrupted),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(multiplier=FIRST_WAIT_SECONDS),
        before_sleep=announce,
        reraise=True,
    )(attempt, *arguments)


def _get_description(url: str, path: Path) -> ElementTree.Element:
    _save(url, path)
    description = _xml(path.read_bytes())
    if not description.findtext("url", None, NAMESPACES):
        raise Interrupted("the answer is not a dataset's description")
    return description


def _get_parquet(name: str, url: str, path: Path) -> Path:
    _save(url, path, label=name)
    # OpenML gives no checksum for this file, so reading it is the check.
    try:
        pyarrow.parquet.read_table(path, page_checksum_verification=True)
    except pa.ArrowException, OSError:
        raise Interrupted("the Parquet file is damaged") from None
    return path


def _get_arff(name: str, description: ElementTree.Element, path: Path) -> Path:
    _save(description.findtext("url", "", NAMESPACES), path, label=name)
    expected = description.findtext("md5_checksum", None, NAMESPACES)
    with path.open("rb") as file:
        found = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    if expected and found != expected:
        raise Interrupted("the ARFF file does not have the checksum that OpenML gives")
    return path


def _save(url: str, path: Path, label: str | None = None) -> None:
    """Write the answer to `path`, with a progress bar if it has a label."""
    try:
        with requests.get(url, stream=True, timeout=STALL_SECONDS) as response, path.open("wb") as file:
            _check_status(response)
            size = int(response.headers.get("Content-Length", 0)) or None
            with ProgressBar(desc=label, total=size, unit="B", unit_scale=True, disable=not label) as bar:
                for chunk in response.iter_content(CHUNK_BYTES):
                    file.write(chunk)
                    # The size is that of the compressed answer, so count what has arrived.
                    bar.update(response.raw.tell() - bar.n if size else len(chunk))
    except requests.RequestException as error:
        raise Interrupted(_first_cause(error)) from None


def _check_status(response: requests.Response) -> None:
    if response.ok:
        return
    answer, status = _xml(response.content), response.status_code
    cause = answer.findtext("message", response.reason, NAMESPACES)
    may_pass = status >= 500 or status in (408, 429) or answer.findtext("code", None, NAMESPACES) == BUSY
    raise (Interrupted if may_pass else ConnectionError)(f"the server answered {status}, {cause!r}")


def _xml(content: bytes) -> ElementTree.Element:
    """Return an empty element for what is not XML, such as a proxy's page."""
    try:
        return ElementTree.fromstring(content)
    except ElementTree.ParseError:
        return ElementTree.Element("none")


def _first_cause(error: BaseException) -> str:
    """The errors that wrap it are long, and name hosts, which a record must not."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return f"{type(error).__name__}: {error}"


def _parse(path: Path, description: ElementTree.Element, openml_id: int) -> pd.DataFrame:
    left_out = [
        element.text or ""
        for tag in ("row_id_attribute", "ignore_attribute")
        for element in description.findall(tag, NAMESPACES)
    ]
    # The client goes by the suffix. Its dense ARFF reader takes sparse rows too, whereas its sparse reader
    # turns categories into codes, rounds to float32, and loses the last rows if they are all zero.
    dataset = openml.OpenMLDataset(
        "download", None, data_format="arff", data_file=str(path), ignore_attribute=left_out
    )
    try:
        frame: pd.DataFrame = dataset.get_data()[0]
    except (arff.ArffException, ValueError) as error:
        raise ConnectionError(f"the file cannot be read: {error}") from None
    if openml_id in SHAPES and (mismatch := SHAPES[openml_id].mismatch(len(frame), frame.columns)):
        raise ConnectionError(f"the file {mismatch}")
    return frame
