"""The shortcuts for long columns give what a short file gives."""

import csv
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from ilsbench.datasets.files import quotes, read_training_table

pytestmark = pytest.mark.filterwarnings("error")
ROWS = 50_000


def read(tmp_path, columns, **settings):
    frame = pd.DataFrame(columns).assign(y=np.arange(ROWS) % 2)
    frame.to_csv(tmp_path / "table.csv", index=False, **settings)
    return read_training_table(tmp_path / "table.csv", "y")


def test_written_numbers_agree_with_python_to_the_last_bit(tmp_path):
    random = np.random.default_rng(0)
    numbers = (random.normal(size=ROWS) * 10.0 ** random.integers(-2, 9, ROWS)).round(3).tolist()
    forms = {
        "accounts": lambda x: f"(${-x:,.3f})" if x < 0 else f"${x:,.3f}" if x else "$ -",
        "euros": lambda x: f"{x:_} €".replace(".", ",").replace("_", "."),
        "trailing": lambda x: f"{-x}-" if x < 0 else f"{x}",
        "exponents": lambda x: f"{x:.14e}".replace(".", ","),
        "shares": lambda x: f"{x}%",
    }
    columns = {name: [*map(form, numbers[:-1]), "N/A"] for name, form in forms.items()}
    expected = pd.DataFrame(dict.fromkeys(forms, (*numbers[:-1], np.nan)))
    expected["shares"] = [*(float(f"{x}e-2") for x in numbers[:-1]), np.nan]
    assert_frame_equal(read(tmp_path, columns).features, expected, check_exact=True)


def test_written_moments_agree_with_the_standard_library(tmp_path):
    seconds = np.random.default_rng(0).integers(0, 2e9, ROWS) // 61 * 61
    moments = pd.Series(pd.to_datetime(seconds, unit="s")).dt.as_unit("us")
    forms = {"a": "%d/%m/%Y %H:%M:%S", "b": "%b %d, %Y %I:%M:%S %p", "c": "%d.%m.%Y %H:%M:%S -01:30"}
    features = read(tmp_path, {name: moments.dt.strftime(form) for name, form in forms.items()}).features
    zoned = (moments + pd.Timedelta(minutes=90)).dt.tz_localize("UTC")
    assert_frame_equal(features, pd.DataFrame({"a": moments, "b": moments, "c": zoned}))


@pytest.mark.parametrize(
    ("form", "stray"), [("{}.5", "oops"), ("${}", "5 €"), ("13/01/2024 10:00:00.{}", "13/01/2024 25:00")]
)
def test_one_wrong_cell_among_many_is_found(tmp_path, form, stray):
    texts = [form.format(number) for number in range(ROWS)]
    texts[43_210] = stray
    with pytest.raises(ValueError, match=f"row 43211 .*'{stray}' is not a"):
        read(tmp_path, {"x": texts})


def test_a_sample_tells_identifiers_from_columns_of_many_levels(tmp_path):
    rows = np.random.default_rng(0).permutation(ROWS)
    columns = {"ref": [f"C{row}" for row in rows], "town": [f"T{row % 4_000}" for row in rows]}
    assert read(tmp_path, columns).left_out == {"ref": "identifier"}
    with pytest.raises(ValueError, match="25,000 levels"):
        read(tmp_path, {"pairs": [f"C{row // 2}" for row in rows]})


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_quotes_that_the_standard_library_writes_are_regular(monkeypatch, quoting):
    monkeypatch.setattr(quotes, "BLOCK", 7)
    random, file = np.random.default_rng(0), StringIO()
    rows = [["".join(random.choice(list('a ,"\n'), 3)) for _ in range(3)] for _ in range(200)]
    csv.writer(file, quoting=quoting).writerows(rows)
    body = memoryview(file.getvalue().encode())
    assert quotes.with_regular_quotes(body, b",") is body
