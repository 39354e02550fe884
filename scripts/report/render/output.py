"""The files of a report, written whole, with those of the last report that no longer apply removed."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ils._tabular.spreadsheet import csv_text
from ils._utils.atomic import replacing
from ilsbench.scripts.report.render import formats
from ilsbench.scripts.report.render.canvas import Picture
from ilsbench.scripts.report.render.latex import latex
from ilsbench.scripts.report.render.table import Table

PAGE = "report.html"
# Lists what the last report wrote, so that a user's own files in these folders are never removed.
MANIFEST = "report-files.txt"
_OWN_FILE = re.compile(r"(tables/|figures/)?\w[\w.-]*\.(csv|md|tex|png|pdf)")


def table_files(tables: Iterable[Table], notices: Sequence[str]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for table in tables:
        texts = {
            "md": formats.markdown(table, notices),
            "tex": latex(table, notices),
            "csv": csv_text(formats.frame(table)),
        }
        files |= {f"tables/{table.name}.{suffix}": text.encode() for suffix, text in texts.items()}
    return files


def figure_files(pictures: Iterable[Picture]) -> dict[str, bytes]:
    return {
        f"figures/{picture.name}.{suffix}": data
        for picture in pictures
        for suffix, data in (("png", picture.png), ("pdf", picture.pdf))
    }


def file_stem(name: str) -> str:
    """A dataset's name as part of a file name, distinct from any other's even where case is ignored."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[:60]
    return plain if plain == name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    manifest = folder / MANIFEST
    earlier = manifest.read_text(encoding="utf-8").splitlines() if manifest.is_file() else []
    for name in set(earlier).difference(files):
        if _OWN_FILE.fullmatch(name):
            (folder / name).unlink(missing_ok=True)
    for name, data in {MANIFEST: "".join(f"{name}\n" for name in sorted(files)).encode(), **files}.items():
        path = folder / name
        if not path.is_file() or path.read_bytes() != data:
            path.parent.mkdir(exist_ok=True)
            with replacing(path) as temporary:
                temporary.write_bytes(data)
