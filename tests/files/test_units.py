"""The reader remembers how numbers were written, and keeps the identifiers that it leaves out."""

import pandas as pd
import pytest
from openpyxl import Workbook

from ils._tabular.encoding import TableEncoder
from ilsbench.datasets.files import Unit, read_rows, read_training_table


@pytest.mark.parametrize(
    ("texts", "unit"),
    [
        (["12%", "7%", "0"], Unit("", "%", 0, False, 100)),
        (["12.5 %", "7 %"], Unit("", " %", 1, False, 100)),
        (["$1,200.50", "($3.00)", "$ -"], Unit("$", "", 2, True)),
        (["$1,200", "-$3.5"], Unit("$", "", 1, True)),
        (["1.200,50 €", "3,00 €"], Unit("", " €", 2, True)),
        (["EUR 5", "-EUR 3"], Unit("EUR ", "")),
        (["1,200,000", "5"], Unit(thousands=True)),
        (["1.50", ".25"], Unit(decimals=2)),
        (["$5"] * 200 + ["$1.25", "$9"], Unit("$", decimals=2)),
        (["1.5"] * 200 + ["1.25", "9.5"], None),
        (["1.5", "2.25"], None),
        (["1", "20"], None),
        (["1.5e3", "2.5e3"], None),
        (["own", "rent"], None),
    ],
)
def test_units(tmp_path, texts, unit):
    path = tmp_path / "t.csv"
    pd.DataFrame({"x": texts * 2, "y": ["a", "b"] * len(texts)}).to_csv(path, index=False)
    table = read_training_table(path, "y")
    assert table.units == ({"x": unit} if unit else {})
    assert read_rows(path, TableEncoder().fit(table.features).columns_).units == table.units


def test_the_number_formats_of_a_workbook(tmp_path):
    units = {
        "0%": Unit("", "%", 0, False, 100),
        "0.0%": Unit("", "%", 1, False, 100),
        '0" %"': Unit("", " %"),
        '"$"#,##0.00_);[Red]("$"#,##0.00)': Unit("$", "", 2, True),
        '_("$"* #,##0_);_("$"* \\(#,##0\\)': Unit("$", "", 0, True),
        "#,##0.00\\ [$€-407]": Unit("", " €", 2, True),
        "#,##0,": None,
        "0.00E+00": None,
        "General": None,
    }
    book = Workbook()
    book.active.append([*map(str, range(len(units))), "y"])
    for row in range(2, 6):
        for column, code in enumerate(units, 1):
            book.active.cell(row, column, row / 8).number_format = code
        book.active.cell(row, len(units) + 1, row % 2)
    book.save(tmp_path / "t.xlsx")
    found = read_training_table(tmp_path / "t.xlsx", "y").units
    assert {code: found.get(str(at)) for at, code in enumerate(units)} == units


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_identifiers_are_kept_as_text_beside_their_rows(tmp_path, suffix):
    frame = pd.DataFrame({"id": range(100, 130), "x": [1, 2, 3] * 10, "y": [None, *"ab" * 14, "a"]})
    getattr(frame, f"to_{suffix}")(tmp_path / f"t.{suffix}", index=False)
    with pytest.warns(UserWarning, match="Left out 1 of 30"):
        table = read_training_table(tmp_path / f"t.{suffix}", "y")
    assert table.identifiers.to_dict("list") == {"id": [str(number) for number in range(101, 130)]}
    assert table.identifiers.index.equals(table.features.index)
