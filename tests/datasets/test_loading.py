from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
import yaml

from ilsbench.datasets.loading import Table, load_split, load_table
from ilsbench.datasets.published import SHAPES, is_published


def config(name, **changes):
    return yaml.safe_load(files("ilsbench.conf").joinpath("dataset", f"{name}.yaml").read_text()) | changes


def table_of(labels, features=None):
    features = pd.DataFrame({"row": np.arange(len(labels))}) if features is None else features
    return Table("made", features, np.array(labels), 0.33, None)


@pytest.mark.parametrize("seed", range(20))
def test_a_split_is_a_seeded_stratified_partition_of_its_sample(seed):
    random = np.random.default_rng(seed)
    sizes = [1, *random.integers(2, 400, size=random.integers(1, 6))]
    labels = np.repeat(np.arange(len(sizes)), sizes)
    max_rows = int(random.integers(len(labels) // 2, 2 * len(labels)))
    split = table_of(labels).split(max_rows, seed)

    train, test = split.train["row"].to_numpy(), split.test["row"].to_numpy()
    rows = min(max_rows, len(labels))
    assert len({*train, *test}) == len(train) + len(test) == rows
    assert len(test) == round(0.33 * rows)
    for part, part_labels in ((train, split.y_train), (test, split.y_test)):
        assert (labels[part] == part_labels).all()
        expected = np.array(sizes) * len(part) / len(labels)
        assert np.abs(np.bincount(part_labels, minlength=len(sizes)) - expected).max() < 2.5
    assert table_of(labels).split(max_rows, seed).train.equals(split.train)
    assert not table_of(labels).split(max_rows, seed + 1).train.equals(split.train)


def test_the_first_test_rows_are_a_fair_sample():
    table = table_of(np.repeat([0, 1], 25_000))
    assert all(0.3 < table.split(None, seed).y_test[:100].mean() < 0.7 for seed in range(10))


def test_the_checksum_sees_every_change():
    frame = pd.DataFrame({"a": [1.0, 2.0, np.nan], "b": pd.Categorical(["x", "y", "x"]), "c": list("uvw")})
    changed = [
        frame,
        frame.assign(a=[1.0, 2.0, 3.0]),
        frame.assign(b=pd.Categorical(["x", "y", "y"])),
        frame.assign(b=frame["b"].cat.as_ordered()),
        frame.assign(c=list("uvv")),
        frame.rename(columns={"a": "z"}),
        frame[::-1],
    ]
    sums = [table_of(list("pqp"), each).checksum() for each in changed] + [
        table_of(list("pqq"), frame).checksum()
    ]
    assert len(set(sums)) == len(sums)
    assert table_of(list("pqp"), frame.copy()).checksum() == sums[0]


def test_only_the_papers_datasets_can_differ_from_the_published_ones():
    assert is_published("sonar", "0123456789abcdef") is False
    assert is_published("sonar", "") is None
    assert is_published("loans", "0123456789abcdef") is None


def test_a_bundled_set_needs_no_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("ILS_DATA_DIR", str(tmp_path))
    split = load_split(config("digits", view="digits_0_and_8"))
    assert set(split.y_train) == {"0", "8"}
    assert (len(split.train) + len(split.test), split.image_shape) == (178 + 174, (8, 8))


def test_a_users_file_goes_through_the_shared_reader(tmp_path):
    lines = [f"P{row:04};{row % 7},5;{'ab'[row % 2]};{'yes' if row % 3 else 'no'}" for row in range(60)]
    (tmp_path / "loans.csv").write_text("\n".join(["Loans;;;", "id;rate;plan;approved", *lines]))
    settings = {"name": "loans", "path": str(tmp_path / "loans.csv"), "target": "approved"}
    with pytest.warns(UserWarning, match="'id' is left out"):
        table = load_table(settings)
    assert list(table.features) == ["rate", "plan"]
    assert table.features["rate"].iloc[1] == 1.5
    with pytest.raises(ValueError, match=r"no option 'decimals'.*decimal,"):
        load_table(settings | {"options": {"decimals": ","}})


def test_a_file_of_images_keeps_its_blank_pixels(tmp_path):
    pixels = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (40, 4)), columns=list("abcd")).assign(a=0)
    pixels.assign(digit=["x", "y"] * 20).to_csv(tmp_path / "dots.csv", index=False)
    settings = {"name": "dots", "path": str(tmp_path / "dots.csv"), "target": "digit", "image_shape": [2, 2]}
    assert load_table(settings).features.to_dict("list") == pixels.to_dict("list")


@pytest.mark.parametrize(
    ("labels", "message"),
    [([0.5, 1.5, 2.0], "continuous"), (["a", None, "b"], "missing in 1 rows"), (list("aaa"), "two classes")],
)
def test_a_target_that_is_not_classes_is_refused(tmp_path, labels, message):
    pd.DataFrame({"x": [1, 2, 3], "y": labels}).to_parquet(tmp_path / "copy.parquet")
    with pytest.raises(ValueError, match=message):
        load_table({"name": "bad", "openml_id": 1, "file": str(tmp_path / "copy.parquet"), "target": "y"})


@pytest.mark.parametrize(
    ("name", "rows", "columns", "classes"),
    [
        ("credit", 1000, 20, 2),
        ("adult", 48842, 14, 2),
        ("cover", 100000, 54, 7),
        ("clean1", 476, 166, 2),
        ("clean2", 6598, 166, 2),
        ("isolet", 7797, 617, 26),
        ("madelon", 2600, 500, 2),
        ("sonar", 208, 60, 2),
        ("soybean", 683, 35, 19),
        ("anneal", 898, 38, 5),
        ("mnist", 70000, 784, 10),
        ("fashion", 70000, 784, 10),
    ],
)
def test_the_twelve_datasets_have_their_sizes(data_dir, name, rows, columns, classes):
    table = load_table(config(name, file="cover-100000.parquet" if name == "cover" else None))
    assert SHAPES[config(name)["openml_id"]][:2] == (581_012 if name == "cover" else rows, columns)
    assert is_published(name, table.checksum())
    split = table.split(None, 0)
    test_rows = 10_000 if columns == 784 else round(0.33 * rows)
    assert (split.train.shape, split.test.shape) == ((rows - test_rows, columns), (test_rows, columns))
    assert len(set(split.y_train)) == classes
    assert not any(getattr(dtype, "ordered", False) for dtype in split.train.dtypes)


def test_adults_view_has_seven_columns_on_every_row(data_dir):
    view, whole = load_table(config("adult", view="adult_seven_columns")), load_table(config("adult"))
    assert view.features.shape == (48842, 7)
    assert view.features.select_dtypes("category").nunique().tolist() == [7, 2, 5, 2, 2]
    assert view.features.notna().all(axis=None)
    left_early = view.features["education"] == "left school early"
    assert left_early.equals(whole.features["education-num"] < 9)
