import csv
import io

import pandas as pd
import pytest

from ils._tabular.spreadsheet import as_text
from ilsbench.scripts.csv_output import write_csv


def written(frame):
    buffer = io.StringIO(newline="")
    write_csv(frame, buffer)
    return list(csv.reader(io.StringIO(buffer.getvalue(), newline="")))


@pytest.mark.parametrize("dtype", ["str", "object", "category", "string[pyarrow]"])
@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])
def test_a_formula_stays_text_in_cells_and_headers(text, dtype):
    frame = pd.DataFrame({text: pd.Series([text, "plain", None], dtype=dtype), "n": [1, 2, 3]})
    assert written(frame) == [[f"'{text}", "n"], [f"'{text}", "1"], ["plain", "2"], ["", "3"]]
    assert frame.iloc[0, 0] == text


def test_a_line_break_inside_a_cell_cannot_start_a_formula():
    assert written(pd.DataFrame({"a": ["x\r=1+1", "y\n=1+1"]})) == [["a"], ["x\r=1+1"], ["y\n=1+1"]]


def test_numbers_and_signs_are_left_alone():
    frame = pd.DataFrame({"x": [-1.5, 2.0], "mixed": [-3, "-4e-2"], "sign": ["-", "+"], "text": ["a=b", "é"]})
    assert written(frame)[1:] == [["-1.5", "-3", "-", "a=b"], ["2.0", "-4e-2", "+", "é"]]
    pd.testing.assert_frame_equal(as_text(frame), frame)


def test_the_index_and_repeated_labels_are_guarded():
    frame = pd.DataFrame([["=a", 1], ["b", 2]], columns=["c", "c"], index=pd.Index(["=i", "=i"], name="@n"))
    assert as_text(frame).to_csv(lineterminator="\n") == "'@n,c,c\n'=i,'=a,1\n'=i,b,2\n"


def test_a_path_gets_utf8(tmp_path):
    write_csv(pd.DataFrame({"città": ["=é"]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == "città\n'=é\n".encode()
