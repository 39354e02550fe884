"""The kind that a column gets, and the message where it cannot be told."""

import numpy as np
import pandas as pd
import pytest

from ilsbench.datasets.files import cells, delimited, read_training_table

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    """Read these columns beside a target and a plain feature."""

    def read_columns(columns, separator=",", **options):
        frame = pd.DataFrame(columns)
        cycle = np.arange(len(frame))
        frame = frame.assign(**{"other": cycle % 3, "y": cycle % 2} | dict(frame.items()))
        frame.to_csv(tmp_path / "table.csv", index=False, sep=separator)
        return read_training_table(tmp_path / "table.csv", "y", **options)

    return read_columns


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1,234", "5,678.5"], [1234, 5678.5]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1 234,5", "2'000"], [1234.5, 2000]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["7%", "12.5 %"], [0.07, 0.125]),
        (["5-", "+6"], [-5, 6]),
        (["EUR 1,200.50", "-EUR 3"], [1200.5, -3]),
        (["1 200,50 zł", "3 zł"], [1200.5, 3]),
        (["R$ 1.200,50", "R$ 3,00"], [1200.5, 3]),
        (["$   (1,200.50)", "$ -"], [-1200.5, 0]),
        (["5 USD", "5 EUR"], ["5 USD", "5 EUR"]),
        (["USD", "EUR"], ["USD", "EUR"]),
        (["2020-10", "11/2021"], pd.to_datetime(["2020-10-01", "2021-11-01"])),
        (["October 2020", "12OCT2020"], pd.to_datetime(["2020-10-01", "2020-10-12"])),
        *(
            (seasons, seasons)
            for seasons in (
                ["2019-20", "2020-21"],
                ["2009-10", "2010-11", "2011-12"],
                ["2009/10", "2010/11"],
                ["1999-00", "2000-01"],
                ["2009-2010", "2010/2011"],
                ["2009–10", "09/10"],
                ["2009-10", "2010-11", "n/a"],
            )
        ),
        (["2009-10", "2009-11"], pd.to_datetime(["2009-10-01", "2009-11-01"])),
        (["1250.00-", "3.00"], [-1250, 3]),
        (["1250-", "3"], [-1250, 3]),
        (["\ufeffown\u200b", "rent"], ["own", "rent"]),
        (["1E3", "１２"], [1000, 12]),
        (["00123", "45"], ["00123", "45"]),
        (["12345678901234567890", "12345678901234567891"], ["12345678901234567890", "12345678901234567891"]),
        (["1", "2+"], ["1", "2+"]),
        (["$5", "€5"], ["$5", "€5"]),
        (["5%", "7"], ["5%", "7"]),
        (["5%", "0"], [0.05, 0]),
        (["+", "-"], ["+", "-"]),
        (["NA", "None"], ["NA", "None"]),
        (["?", "private"], ["?", "private"]),
        (
            ["31/12/2024 23:59:01.5", "1/2/2024"],
            pd.to_datetime(["2024-12-31 23:59:01.5", "2024-02-01 00:00:00.0"]),
        ),
        (["2024-03-04", "13/02/2024"], pd.to_datetime(["2024-03-04", "2024-02-13"])),
        (["Mon, 1st Jan 2024", "Sept. 3, 2024"], pd.to_datetime(["2024-01-01", "2024-09-03"])),
        (
            ["2024-01-01T01:00-05:30", "2024-01-01T01:00Z"],
            pd.to_datetime(["2024-01-01 06:30Z", "2024-01-01 01:00Z"]),
        ),
    ],
)
def test_values(read, texts, values):
    assert read({"x": texts * 2}).features["x"].tolist() == list(values) * 2


@pytest.mark.parametrize(
    ("texts", "separator", "flag", "readings"),
    [
        (["1,234", "5"], ",", "decimal", {"point": 1234, "comma": 1.234}),
        (["1.234", "0"], ";", "decimal", {"point": 1.234, "comma": 1234}),
        (["1.234", "5"], ";", "decimal", {"point": 1.234, "comma": 1234}),
        (
            ["01/02/2024", "03/04/2024"],
            ",",
            "date_order",
            {"dmy": pd.Timestamp("2024-02-01"), "mdy": pd.Timestamp("2024-01-02")},
        ),
    ],
)
def test_an_ambiguous_value_names_the_flag_that_settles_it(read, texts, separator, flag, readings):
    with pytest.raises(ValueError, match=f"'x', row 1 .*{texts[0]}.*--{flag.replace('_', '-')}"):
        read({"x": texts * 2}, separator)
    for choice, value in readings.items():
        assert read({"x": texts * 2}, separator, **{flag: choice}).features["x"][0] == value


def test_many_seasons_are_levels_though_most_could_be_months(read):
    seasons = [f"{year}-{(year + 1) % 100:02d}" for year in range(2000, 2013)] * 3
    assert read({"x": seasons}).features["x"].tolist() == seasons
    assert read({"x": seasons[:12]}, date=["x"]).features["x"][0] == pd.Timestamp("2000-01-01")


@pytest.mark.parametrize("name", ["x", "y"])
@pytest.mark.parametrize("grades", [["1", "1-", "2", "2-"], ["1", "1−", "10", "12-"]])
def test_grades_with_a_minus_are_ambiguous(read, name, grades):
    with pytest.raises(ValueError, match=f"'{name}', row 2 .*--category '{name}' or --number"):
        read({name: grades * 2})
    for flag, expected in {"category": grades[1], "number": -1}.items():
        table = read({name: grades * 2}, **{flag: [name]})
        assert table.features.assign(y=table.target)[name][1] == expected


def test_another_column_settles_an_ambiguous_one(read):
    columns = {"x": ["1.234", "5"], "rate": ["0,5", "1"], "a": ["01/02/2024", ""], "b": ["12/31/2024", ""]}
    features = read({name: texts * 2 for name, texts in columns.items()}, ";").features
    assert (features["x"][0], features["a"][0]) == (1234, pd.Timestamp("2024-01-02"))


def test_two_digit_years_are_noted(read):
    with pytest.warns(UserWarning, match="1950 to 2049"):
        assert read({"x": ["31/01/24", "01/02/65"] * 2}, date_order="dmy").features["x"][1].year == 1965
    with pytest.raises(ValueError, match="--date-order ymd"):
        read({"x": ["24/01/31", "24/02/03"] * 2})


def test_a_word_among_numbers_is_refused_until_a_flag_explains_it(read):
    texts = [str(number) for number in range(100, 115)] * 2
    texts[6] = "unknown"
    with pytest.raises(ValueError, match=r"'x', row 7 .*'unknown' is not a number.*--missing"):
        read({"x": texts})
    assert read({"x": texts}, missing=["unknown"]).features["x"].isna().tolist() == [
        i == 6 for i in range(30)
    ]
    assert read({"x": texts}, category=["x"]).features["x"].tolist() == texts


def test_a_spreadsheet_error_is_no_level_and_no_class(read):
    with pytest.warns(UserWarning, match="Left out 1 of 5 rows"):
        table = read({"x": ["own", "own", "#REF!", "NA", "own"], "y": ["#N/A", "a", "b", "a", "b"]})
    assert table.features["x"].isna().tolist() == [False, True, False, False]
    assert table.row_numbers.tolist() == [2, 3, 4, 5]


def test_a_note_beside_the_table_is_no_feature(read):
    columns = {"": ["", "check this", "", ""]}
    assert read(columns).left_out == {"unnamed column 1": "no name"}
    assert "unnamed column 1" in read(columns, category=["unnamed column 1"]).features


def test_a_number_that_means_no_value(read):
    values = read({"x": ["-999", "-999.0", "1", "2"]}, missing=["-999"]).features["x"]
    assert values.isna().tolist() == [True, True, False, False]


def test_a_day_that_does_not_exist_is_refused(read):
    with pytest.raises(ValueError, match=r"row 20 .*'2023-02-29' is not a date"):
        read({"x": [f"2023-02-{day}" for day in range(10, 30)]})


@pytest.mark.parametrize("seed", range(3))
def test_dates_agree_with_the_standard_library(read, seed):
    moments = pd.Series(pd.to_datetime(np.random.default_rng(seed).integers(-2e9, 4e9, 1500), unit="s"))
    forms = {"a": "%d/%m/%Y %H:%M:%S", "b": "%b %d, %Y %I:%M:%S %p", "c": "%Y.%m.%d %H:%M:%S"}
    features = read({name: moments.dt.strftime(form) for name, form in forms.items()}).features
    assert all(features[name].tolist() == moments.tolist() for name in forms)


def test_columns_that_are_left_out(read):
    random = np.random.default_rng(0)
    distinct = random.permutation(9_000)[:30] + 1_000
    table = read(
        {
            "customerId": distinct,
            "n": np.arange(1, 31),
            "email": [f"user{number}@example.com" for number in distinct],
            "notes": [f"called about invoice {number} again" for number in distinct],
            "country": ["IT"] * 30,
            "blank": [""] * 30,
            "paid": np.sort(distinct),
            "ticked": ["x", "", ""] * 10,
        }
    )
    assert list(table.features) == ["paid", "ticked", "other"]
    assert table.left_out == {
        **dict.fromkeys(["customerId", "n", "email"], "identifier"),
        **{"notes": "free text", "country": "constant", "blank": "empty"},
    }


def test_flags_overrule(read):
    columns = {"id": range(30), "zip": ["007", "010"] * 15, "day": [20240131, 20240201] * 15}
    columns |= {"grade": ["High", "low"] * 15, "code": [1, 2] * 15}
    options = {"number": ["id", "ZIP"], "date": ["day"], "category": ["code"], "ignore": ["other"]}
    table = read(columns, ordinal={"grade": "low,mid,high"}, **options)
    assert table.features.iloc[0].tolist() == [0, 7, pd.Timestamp("2024-01-31"), "high", "1"]
    assert table.features["grade"].cat.categories.tolist() == ["low", "mid", "high"]
    assert table.left_out == {"other": "--ignore"}


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"y": ["a"] * 4}, {}, "one class only, 'a'"),
        ({"y": np.linspace(0, 1, 40)}, {}, "is continuous.*--category"),
        ({"y": np.linspace(0, 1, 40)}, {"number": ["y"]}, "is continuous"),
        ({"y": [""] * 4}, {}, "has no values"),
        ({"x": [1, "-inf", 2, 3]}, {}, "'x', row 2 .*infinity"),
        ({"x": [1, 2] * 2}, {"number": ["z"]}, "--number: there is no column 'z'"),
        ({"x": [1, 2] * 2}, {"number": ["x"], "ignore": ["x"]}, "both --number and --ignore"),
        ({"x": ["1.5", "2"] * 2}, {"decimal": "comma"}, "'1.5' is not a number with --decimal comma"),
        ({"x": ["a", "b"] * 2}, {"ordinal": {"x": "a,c"}}, "also has 'b'"),
        ({"x": [1] * 4}, {"ignore": ["other"]}, "No column is left.*x: constant"),
        ({"x": [f"l{i}" for i in range(5_001)] * 4}, {}, "5,001 levels; the limit is 5,000"),
    ],
)
def test_refusals(read, columns, options, message):
    with pytest.raises(ValueError, match=message):
        read(columns, **options)


def test_doubtful_levels_and_classes_are_noted(read):
    with pytest.warns(UserWarning, match="both 'own' and 'Own'"):
        read({"x": ["own", "Own"] * 2})
    with pytest.warns(UserWarning, match="Only one row has the class 'c'"):
        assert len(read({"y": list("aabbc")}).target) == 5


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", b"\n,,\n", "is empty|no column 'y'"),
        ("t.csv", b"x,y\n", "no rows"),
        ("t.csv", b"x,x ,y\n1,2,a\n", "'x' is used 2 times"),
        ("t.csv", b"Title\nx;yy\n1;a\n", "no column 'y'. Did you mean 'yy'"),
        ("t.csv", b"Title\nx,y\n1,a\n\n2,b,3\n4,a\n", "Line 5 has too many fields"),
        ("t.csv", b"x,y\n1,a\n2,b,\n4,a\n", "Line 3 has too many fields"),
        ("t.csv", b'x,y\n"1\n1",a\n2\n4,a\n', "Line 4 has too few fields"),
        ("t.csv", b'x,y\n1,a\n"2,b\n4,a\n', "Line 3 has a quote"),
        ("t.csv", b'x,y\n1,a\n2,"b\n4,a\n', "Line 3 has a quote"),
        ("t.csv", b'x,y\r1,"a\r2,b\r4,"a"\r', "Line 2 has a quote"),
        ("t.csv", b"x,y\n\x81\x8d,a\n", "--encoding"),
        ("t.xlsx", b"x,y\n1,a\n", "not a workbook"),
        ("t.parquet", b"PAR1 cut short", "not Parquet"),
    ],
)
def test_a_broken_file_is_named_with_its_fault(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}: .*({message})"):
        read_training_table(tmp_path / name, "y")


def test_limits_refuse_before_parsing(tmp_path, monkeypatch):
    monkeypatch.delattr(delimited, "_parse")
    path = tmp_path / "t.csv"
    path.write_text("x,y\n" + "1,a\n" * 10_001_000)
    with pytest.raises(ValueError, match="limit is 10,000,000 rows"):
        read_training_table(path, "y")
    path.write_text(",".join(f"x{i}" for i in range(25_000)) + ",y\n")
    with pytest.raises(ValueError, match="limit is 20,000"):
        read_training_table(path, "y")
    monkeypatch.setattr(cells, "MAX_FILE_BYTES", 1_000)
    with pytest.raises(ValueError, match="bytes; the limit is 1,000"):
        read_training_table(path, "y")
