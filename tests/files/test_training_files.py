"""A file as people save it gives the table that a clean one gives."""

from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook
from pandas.testing import assert_frame_equal, assert_series_equal

from ilsbench.datasets.files import read_training_table

pytestmark = pytest.mark.filterwarnings("error")


def loans(seed=0, rows=60):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": [f"{number:05d}" for number in random.permutation(900)[:rows]],
            "age": random.integers(18, 70, rows),
            "income": random.uniform(-9_000, 90_000, rows).round(2),
            "housing": random.choice(["own", "None", "NA", "café, €"], rows),
            "zip": random.choice(["00123", "04500", "10001"], rows),
            "opened": (np.datetime64("2020-01-01") + random.integers(0, 900, rows)).astype("datetime64[us]"),
            "member": random.random(rows) < 0.5,
            "approved": random.choice(["yes", "no"], rows),
        }
    )
    frame.loc[[3, 9], "income"] = np.nan
    return frame


def assert_reads_as(path, frame, **options):
    table = read_training_table(path, "approved", **options)
    assert_frame_equal(table.features, frame.drop(columns=["id", "approved"]), check_exact=True)
    assert_series_equal(table.target, frame["approved"])
    assert table.left_out == {"id": "identifier"}


def csv(frame, **settings):
    return frame.to_csv(index=False, **settings)


def with_income(frame, spell):
    return frame.assign(income=frame["income"].map(spell, na_action="ignore"))


SPELLINGS = {
    "clean": csv,
    "tabs": lambda frame: csv(frame, sep="\t"),
    "semicolons and decimal commas": lambda frame: csv(frame, sep=";", decimal=","),
    "quoted decimal commas": lambda frame: csv(frame, decimal=","),
    "CRLF": lambda frame: csv(frame, lineterminator="\r\n"),
    "CR": lambda frame: csv(frame, lineterminator="\r"),
    "mixed line ends": lambda frame: csv(frame).replace("\n", "\r\n", 9),
    "padded title": lambda frame: "Loans;;;;;;;\n;;;;;;;\n" + csv(frame, sep=";"),
    "details that name the target": lambda frame: 'approved\n"Two\nlines"\nTarget,approved\n\n' + csv(frame),
    "separator line": lambda frame: "sep=;\n" + csv(frame, sep=";"),
    "empty rows": lambda frame: csv(frame).replace("\n", "\n\n  \n,,\n", 5) + ",,,,,,,\n,,,,,,,",
    "empty last column": lambda frame: csv(frame).replace("\n", ",\n"),
    "stray spaces": lambda frame: csv(frame, sep=";").replace(";", " ; ").replace("\n", "\u00a0\n"),
    "spaces around quotes": lambda frame: csv(frame).replace(',"', ',  "').replace('",', '" ,'),
    "a column twice": lambda frame: csv(frame[["id", "age", *frame.columns[1:]]]),
    "decomposed accents": lambda frame: csv(frame).replace("é", "e\u0301", 3),
    "upper-case booleans": lambda frame: csv(frame).replace("True", "TRUE").replace("False", "false"),
    **{
        f"{mark} among numbers": lambda frame, mark=mark: csv(frame, na_rep=mark)
        for mark in ("NA", "?", "#N/A")
    },
    "thousands commas": lambda frame: csv(with_income(frame, "{:,.2f}".format)),
    "thousands points": lambda frame: csv(
        with_income(frame, lambda x: f"{x:_.2f} €".replace(".", ",").replace("_", ".")), sep=";"
    ),
    "accountants": lambda frame: csv(
        with_income(frame, lambda x: f"(${-x:,.2f})" if x < 0 else f"${x:,.2f}")
    ),
    "minus signs": lambda frame: csv(with_income(frame, lambda x: str(x).replace("-", "−"))),
    **{
        f"dates as {form}": lambda frame, form=form: csv(frame, date_format=form)
        for form in (
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%Y",
            "%Y/%m/%d",
            "%d %b %Y",
            "%B %d, %Y",
            "%m/%d/%Y %I:%M %p",
        )
    },
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("seed", [0, 1])
def test_spelling_does_not_matter(tmp_path, spelling, seed):
    path = tmp_path / "loans [1]*.csv"
    path.write_bytes(SPELLINGS[spelling](loans(seed)).encode())
    assert_reads_as(path, loans(seed))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encoding_does_not_matter(tmp_path, encoding):
    path = tmp_path / "loans.csv"
    path.write_bytes(csv(loans(), sep="\t", lineterminator="\r\n").encode(encoding))
    assert_reads_as(path, loans())


def test_another_encoding_is_named_by_a_flag(tmp_path):
    path = tmp_path / "loans.csv"
    frame = loans().replace({"housing": {"café, €": "дом"}})
    path.write_bytes(csv(frame).encode("cp1251"))
    assert_reads_as(path, frame, encoding="cp1251")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_a_mark_is_refused_with_the_flag_that_reads_it(tmp_path, encoding):
    path = tmp_path / "loans.csv"
    path.write_bytes(csv(loans()).encode(encoding))
    with pytest.raises(ValueError, match=r"byte-order mark.*--encoding"):
        read_training_table(path, "approved")
    assert_reads_as(path, loans(), encoding=encoding)


@pytest.mark.parametrize("level", ["é", "°€", "家", "é; charset=cp1252"])
def test_valid_utf_8_is_utf_8_however_unlike_prose(tmp_path, level):
    path = tmp_path / "table.csv"
    path.write_bytes(("x,y\n" + f"{level},a\nb,b\n" * 2).encode())
    assert read_training_table(path, "y").features["x"].tolist() == [level, "b"] * 2


def test_parquet_and_xlsx_read_as_csv_does(tmp_path):
    loans().to_parquet(tmp_path / "loans.parquet")
    loans().to_excel(tmp_path / "loans.XLSX", engine="openpyxl", index=False, startrow=2, startcol=1)
    assert_reads_as(tmp_path / "loans.parquet", loans())
    assert_reads_as(tmp_path / "loans.XLSX", loans())


def test_two_identical_columns_of_one_name_are_one(tmp_path):
    names = [*loans().columns, "income", "approved"]
    loans()[names].to_excel(tmp_path / "loans.xlsx", index=False)
    pq.write_table(pa.table([loans()[name] for name in names], names=names), tmp_path / "loans.parquet")
    assert_reads_as(tmp_path / "loans.xlsx", loans())
    assert_reads_as(tmp_path / "loans.parquet", loans())


def test_a_quote_inside_a_field_is_text(tmp_path):
    (tmp_path / "screens.csv").write_text('size,y\n15",a\n"a ""big"", one",b\n15",b\n17",a\n')
    sizes = read_training_table(tmp_path / "screens.csv", "y").features["size"]
    assert sizes.tolist() == ['15"', 'a "big", one', '15"', '17"']


def test_parquet_keeps_its_types(tmp_path):
    grades = pd.Categorical(["low", "high", "mid"] * 20, ["low", "mid", "high"], ordered=True)
    frame = loans().assign(grade=grades, wait=pd.to_timedelta(np.arange(60) % 7, "D"), tags=[[1]] * 60)
    frame.set_index("id").to_parquet(tmp_path / "loans.parquet")
    table = read_training_table(tmp_path / "loans.parquet", "approved")
    assert_frame_equal(table.features[["grade", "wait"]], frame[["grade", "wait"]])
    assert table.left_out == {"tags": "lists or bytes", "id": "identifier"}


def test_the_sheet_with_the_target_is_read_and_two_such_need_a_flag(tmp_path):
    path = tmp_path / "loans.xlsx"
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"Notes": ["approved", "means paid out"]}).to_excel(
            book, sheet_name="Notes", index=False
        )
        loans(0).to_excel(book, sheet_name="2020", index=False)
        book.book.create_sheet("Empty")
    assert_reads_as(path, loans(0))
    with pd.ExcelWriter(path, engine="openpyxl", mode="a") as book:
        loans(1).to_excel(book, sheet_name="2021", index=False)
    with pytest.raises(ValueError, match=r"'2020', '2021'.*--sheet"):
        read_training_table(path, "approved")
    assert_reads_as(path, loans(1), sheet="2021")


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    book = Workbook()
    for row in [["region", "y"], ["north", "a"], [None, "b"], ["south", "a"], [None, "b"]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "merged.xlsx")
    regions = read_training_table(tmp_path / "merged.xlsx", "y").features["region"]
    assert regions.fillna("").tolist() == ["north", "north", "south", ""]


@pytest.mark.parametrize("first_column", [0, 25])
def test_a_number_that_is_shown_with_leading_zeros_keeps_them(tmp_path, first_column):
    path = tmp_path / "loans.xlsx"
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        book.book.create_sheet("Notes")["B3"].number_format = "000"
        loans().astype({"zip": int}).to_excel(book, sheet_name="A & B", index=False, startcol=first_column)
        # People format whole columns, past the table's last row.
        for row in range(1, 100):
            book.sheets["A & B"].cell(row, first_column + 5).number_format = "00000"
    assert_reads_as(path, loans())


def test_damaged_number_formats_are_refused(tmp_path):
    loans().to_excel(tmp_path / "whole.xlsx", index=False)
    with ZipFile(tmp_path / "whole.xlsx") as whole, ZipFile(tmp_path / "loans.xlsx", "w") as damaged:
        for part in whole.namelist():
            damaged.writestr(part, whole.read(part) + (b"junk" if part == "xl/styles.xml" else b""))
    with pytest.raises(ValueError, match="is damaged"):
        read_training_table(tmp_path / "loans.xlsx", "approved")


def test_a_stored_fraction_is_not_read_with_the_decimal_comma_of_text_cells(tmp_path):
    path, frame = tmp_path / "rates.xlsx", pd.DataFrame({"x": [1.234, "?", 2.345, 2], "y": list("abab")})
    frame.assign(typed_in=["0,5", "1,5"] * 2).to_excel(path, index=False)
    expected = pd.DataFrame({"x": [1.234, np.nan, 2.345, 2], "typed_in": [0.5, 1.5] * 2})
    assert_frame_equal(read_training_table(path, "y").features, expected)
    frame.replace("?", "0,5").to_excel(path, index=False)
    with pytest.raises(ValueError, match="'0,5' is not a number with --decimal point"):
        read_training_table(path, "y")
    assert read_training_table(path, "y", decimal="comma").features["x"].tolist() == [1.234, 0.5, 2.345, 2]


def test_an_opendocument_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    row = f"<table:table-row>{cell}{cell}</table:table-row>"
    rows = "".join(row.format(*cells) for cells in ["xy", "pa", "qb", "qa", "pb"])
    with ZipFile(tmp_path / "table.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Sheet">{rows}</table:table>')
    table = read_training_table(tmp_path / "table.ods", "y")
    assert (table.features["x"].tolist(), table.target.tolist()) == (list("pqqp"), list("abab"))


def test_rows_that_are_left_out_are_named(tmp_path):
    path = tmp_path / "loans.csv"
    header, *lines = csv(loans()).splitlines(keepends=True)
    path.write_text(
        "".join([header, ",years,EUR,,,,,\n", *lines, "Total,2500,1e6,,,,,31\n"]), encoding="utf-8"
    )
    with pytest.warns(UserWarning) as notes:
        assert_reads_as(path, loans())
    assert [str(note.message) for note in notes] == [
        "Left out the last row, which begins with 'Total'.",
        "Left out 1 of 61 rows, which have no 'approved': row 1 below the header.",
    ]


def test_a_class_may_have_the_name_of_the_target(tmp_path):
    path = tmp_path / "mail.csv"
    path.write_text(
        ",length,spam\n" + "".join(f"{i},{i % 7},{'spam' if i % 2 else 'ham'}\n" for i in range(30))
    )
    table = read_training_table(path, "spam")
    assert table.target.tolist() == ["ham", "spam"] * 15
    assert table.left_out == {"unnamed column 1": "identifier"}
