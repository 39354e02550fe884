"""Rows to predict are read with the model's kinds."""

import numpy as np
import pandas as pd
import pytest

from ils._tabular.encoding import TableEncoder
from ilsbench.datasets.files import read_rows, read_training_table

pytestmark = pytest.mark.filterwarnings("error")

TRAINING = pd.DataFrame(
    {
        "age": [30, 41, 52, 41],
        "zip": ["00123", "10001", "AB1", "NA"],
        "=grade": pd.Categorical([1, 2, 3, 1]),
        "member": [True, False, True, False],
        "opened": pd.to_datetime(["2020-01-02", "2021-03-04", None, "2022-12-31"]),
        "wait": pd.to_timedelta([1, 2, 3, 4], "D"),
    }
)
ENCODER = TableEncoder().fit(TRAINING)
HEADER = "age,zip,=grade,member,opened,wait\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "rows.csv").write_text(text, encoding="utf-8")
        return read_rows(tmp_path / "rows.csv", ENCODER.columns_, **options)

    return read_text


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("position", range(4))
def test_one_row_has_the_codes_that_it_had_in_training(tmp_path, position, suffix):
    path, row = tmp_path / f"row.{suffix}", TRAINING.iloc[[position], ::-1]
    getattr(row, f"to_{suffix}")(path, index=False)
    rows = read_rows(path, ENCODER.columns_)
    np.testing.assert_array_equal(ENCODER.codes(rows.features), ENCODER.codes(row))


def test_other_spellings_of_names_and_levels(read):
    rows = read(
        "Applicants\nref;AGE ;zip;'=grade;member;opened;wait\n007;30,0;123;1.0;TRUE;2 Jan 2020;1 days\n"
    )
    np.testing.assert_array_equal(ENCODER.codes(rows.features), ENCODER.codes(TRAINING[:1]))
    assert rows.features["zip"].tolist() == ["00123"]
    assert rows.others.to_dict("list") == {"ref": ["007"]}


def test_missing_values_and_unseen_levels(read):
    with pytest.warns(UserWarning, match="'zip': the model has not seen '00999'"):
        row = read(HEADER + "?,00999,NA,,n/a,\n").features.iloc[0]
    assert row.dropna().to_dict() == {"zip": "00999"}


def test_rows_of_units_and_totals_are_noted(read):
    with pytest.warns(UserWarning) as notes:
        rows = read(f"id,{HEADER}unit,,,,,,\nA,30,AB1,1,true,,\nTotal,30,,,,,\n")
    assert rows.others["id"].tolist() == ["unit", "A"]
    assert ["'Total'" in str(notes[0].message), "row 1 " in str(notes[1].message)] == [True, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("zip,=grade,member,wait\n1,1,true,1 days\n", "lacks columns that the model needs: 'age', 'opened'"),
        (HEADER, "no rows"),
        (HEADER + "old,AB1,1,true,,\n", "'age', row 1 .*'old' is not a number"),
        (HEADER + "inf,AB1,1,true,,\n", "'age', row 1 .*infinity"),
        (HEADER + "1,AB1,1,true,43831,\n", "'43831' is not a date"),
        (HEADER + "1,AB1,1,true,01/02/2020,\n", "--date-order dmy or --date-order mdy"),
        (HEADER + "1,AB1,1,true,,soon\n", "'wait' must hold durations"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_one_hot_groups_and_numbered_columns(tmp_path):
    frame = pd.DataFrame({0: [1.5, 2.5], "own": [True, False], "rent": [0, 1]})
    encoder = TableEncoder(one_hot_groups={"housing": ["own", "rent"]}).fit(frame)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    rows = read_rows(tmp_path / "rows.csv", encoder.columns_)
    np.testing.assert_array_equal(encoder.codes(rows.features), encoder.codes(frame))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_frames_that_are_read_can_be_edited(tmp_path, suffix):
    path, frame = tmp_path / f"t.{suffix}", pd.DataFrame({"x": [1.5, 2.5] * 2, "y": [0, 1] * 2})
    getattr(frame, f"to_{suffix}")(path, index=False)
    table = read_training_table(path, "y")
    for values in (table.features, read_rows(path, TableEncoder().fit(frame).columns_).features):
        values.loc[0, "x"] = 7.0
        assert values["x"].tolist() == [7, 2.5, 1.5, 2.5]
    table.target.iloc[0] = 1
    assert table.target.tolist() == [1, 1, 0, 1]
