"""A damaged file gives one error that names it, and a small file takes little memory.

`loans.xls` holds the table of `loans()`, written by xlwt.
"""

import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook
from pandas.testing import assert_frame_equal

from ilsbench.datasets.files import read_training_table

SHEET = "xl/worksheets/sheet1.xml"


def loans():
    rows = np.arange(1, 31)
    approved = np.where(rows % 2, "yes", "no")
    return pd.DataFrame({"income": 20.5 + rows * 7 % 31, "age": 20 + rows % 9, "approved": approved})


def ods_row(*cells, repeats=1):
    return f'<table:table-row table:number-rows-repeated="{repeats}">{"".join(cells)}</table:table-row>'


def ods_cell(text=None, repeats=1):
    opening = f'<table:table-cell table:number-columns-repeated="{repeats}"'
    if text is None:
        return f"{opening}/>"
    return f'{opening} office:value-type="string"><text:p>{text}</text:p></table:table-cell>'


def write(path, extra_ods_rows=""):
    if path.suffix == ".xls":
        path.write_bytes(Path(__file__).with_name("loans.xls").read_bytes())
    elif path.suffix == ".parquet":
        loans().to_parquet(path, index=False)
    elif path.suffix == ".ods":
        rows = "".join(ods_row(*map(ods_cell, row)) for row in [loans().columns, *loans().to_numpy()])
        with ZipFile(path, "w", ZIP_DEFLATED) as book:
            book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            book.writestr("META-INF/manifest.xml", "<manifest/>")
            book.writestr("content.xml", f'<table:table table:name="A">{rows}{extra_ods_rows}</table:table>')
    else:
        loans().to_excel(path, index=False, engine="openpyxl")
    return path


def rewrite_sheet(path, change):
    with ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with ZipFile(path, "w", ZIP_DEFLATED) as book:
        for name, content in parts.items():
            book.writestr(name, change(content) if name == SHEET else content)


def assert_is_loans(table):
    assert_frame_equal(table.features.assign(approved=table.target), loans())


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suffix", ["xlsx", "xlsm", "xls", "ods", "parquet"])
def test_a_file_with_a_flipped_bit_is_read_or_refused_by_name(tmp_path, suffix):
    path, random = write(tmp_path / f"rows.{suffix}"), np.random.default_rng(0)
    assert_is_loans(read_training_table(path, "approved"))
    whole, flips, refused = path.read_bytes(), 200 if suffix == "parquet" else 6, 0
    # Places all over the file, and in the directory at its end.
    for at in [*random.integers(0, len(whole), flips), *random.integers(-400, 0, flips)]:
        damaged = bytearray(whole)
        damaged[at] ^= 1 << random.integers(8)
        path.write_bytes(damaged)
        try:
            table = read_training_table(path, "approved")
        except ValueError as error:
            assert path.name in str(error) and "\n" not in str(error)
            refused += 1
        else:
            if whole.startswith(b"PK"):  # only a zip has checksums
                assert_is_loans(table)
    assert refused
    path.write_bytes(whole[: len(whole) // 3])
    with pytest.raises(ValueError, match=f"{path.name}: The file is damaged"):
        read_training_table(path, "approved")


@pytest.mark.parametrize("place", [(20_000, 1_000), (1_048_576, 16_384), (1_048_576, 5)])
def test_a_stray_cell_far_from_the_table_is_left_out(tmp_path, place):
    book = Workbook()
    for row in [["Loans"], [], list(loans()), *loans().to_numpy().tolist()]:
        book.active.append(row)
    book.active.cell(*place, value="checked")
    book.active["A4"].number_format = "0.0"
    book.create_sheet("Notes")["XFD1048576"] = book["Notes"]["A1"] = "far"
    book.save(tmp_path / "rows.xlsx")
    with pytest.warns(UserWarning, match="Left out 1 of 31 rows"):
        table = read_training_table(tmp_path / "rows.xlsx", "approved")
    assert_is_loans(table)
    assert table.left_out == {f"unnamed column {place[1]}": "empty"}
    assert list(table.units) == ["income"]


def test_a_false_dimension_and_a_vast_merge_cost_nothing(tmp_path):
    path = write(tmp_path / "rows.xlsx")
    merge = b'</sheetData><mergeCells><mergeCell ref="E2:XFD1048576"/></mergeCells>'
    rewrite_sheet(path, lambda xml: xml.replace(b"A1:C31", b"A1:XFD1048576").replace(b"</sheetData>", merge))
    assert_is_loans(read_training_table(path, "approved"))


def test_empty_rows_that_an_ods_file_repeats_cost_nothing(tmp_path):
    gap, note = ods_row(ods_cell(repeats=16_384), repeats=1_000_000), ods_cell("checked")
    path = write(tmp_path / "rows.ods", gap + ods_row(ods_cell(repeats=1_000), note))
    with pytest.warns(UserWarning, match="Left out 1 of 31 rows"):
        assert_is_loans(read_training_table(path, "approved"))


def repeated_cells(path):
    write(path, ods_row(ods_cell("x", repeats=1_000), repeats=90_000))


def diagonal(path):
    book = Workbook()
    for at in range(1, 8_000):
        book.active.cell(at, at, value=1)
    book.save(path)


def inflating_sheet(path):
    with ZipFile(write(path), "a", ZIP_DEFLATED) as book, book.open("xl/sharedStrings2.xml", "w") as part:
        for _ in range(400):
            part.write(bytes(1_000_000))


def repeated_numbers(path):
    zeros = pa.chunked_array([np.zeros(1_000_000)] * 10)
    table = pa.table({f"x{at}": zeros for at in range(10)})
    pq.write_table(table, path, compression="zstd", write_statistics=False)


def repeated_text(path, nested=False):
    cells = pa.DictionaryArray.from_arrays(np.zeros(1_500, "int32"), ["x" * 1_000_000])
    cells = pa.ListArray.from_arrays(np.arange(1_501), cells) if nested else cells
    pq.write_table(pa.table({"approved": cells}), path, store_schema=False, write_statistics=False)


def repeated_text_in_a_list(path):
    repeated_text(path, nested=True)


PEAK = """
import pathlib, re, resource, sys
from ilsbench.datasets.files import read_training_table
try:
    read_training_table(sys.argv[1], "approved")
except ValueError as error:
    print(error)
own = int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
print(max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(
    ("make", "name"),
    [
        (repeated_cells, "rows.ods"),
        (diagonal, "rows.xlsx"),
        (inflating_sheet, "rows.xlsx"),
        (repeated_numbers, "rows.parquet"),
        (repeated_text, "rows.parquet"),
        (repeated_text_in_a_list, "rows.parquet"),
    ],
)
def test_a_small_file_that_unpacks_hugely_is_refused_in_little_memory(tmp_path, make, name):
    make(tmp_path / name)
    child = subprocess.run([sys.executable, "-c", PEAK, tmp_path / name], capture_output=True, text=True)
    assert re.search(f"{name}: .*unpacks to more than its limit", child.stdout), child.stdout + child.stderr
    assert int(child.stdout.split()[-1]) < 500_000
