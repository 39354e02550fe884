"""Unusual dtypes, names and models."""

from datetime import time
from decimal import Decimal
from io import StringIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from ils import Explainer, ILSClassifier, load

RNG = np.random.default_rng(0)
COUNTS, NOISE = RNG.integers(0, 40, 120), RNG.integers(0, 5, 120)
LABELS = np.where(COUNTS > 19, "high", "low")
DAYS = pd.Series(pd.Timestamp("2021-03-10") + pd.to_timedelta(COUNTS * 7, unit="D"))
TABLE = pd.DataFrame({"x": np.arange(100), "y": np.arange(100) * 37 % 100 / 100})


def fitted(values):
    frame = pd.DataFrame({"x": values, "noise": NOISE})
    return ILSClassifier(3, label_weight=0).fit(frame, LABELS), frame


def through_csv(frame):
    return pd.read_csv(StringIO(frame.to_csv(index=False)))


@pytest.mark.parametrize(
    "values",
    [
        pd.Series(COUNTS, dtype=object),
        pd.Series([Decimal(int(count)) / 10 for count in COUNTS], dtype=pd.ArrowDtype(pa.decimal128(5, 1))),
        pd.Series(pd.arrays.SparseArray(COUNTS)),
        pd.Series(COUNTS * 1e-30),
        pd.Series(np.where(COUNTS > 19, 2**63 - 1, COUNTS)),
        DAYS.dt.tz_localize("dateutil/Europe/Rome"),
        DAYS.dt.to_period("Q"),
        DAYS.dt.to_period("Q").dt.start_time.astype("category"),
        pd.Series(pd.to_timedelta(COUNTS // 10, unit="D"), dtype="category"),
        pd.Series([time(count // 10) for count in COUNTS]),
    ],
    ids=lambda values: str(values.dtype),
)
def test_answers_keep_the_cells_type_and_survive_csv_and_saving(values, tmp_path):
    model, frame = fitted(values)
    rows = frame.head(12)
    answers = model.explain(rows, immutable="noise")
    edited = answers.counterfactuals
    assert answers.found.all() and edited.dtypes.equals(rows.dtypes)
    assert set(map(type, edited.x)) <= set(map(type, frame.x))
    assert (model.predict(through_csv(edited)) != model.predict(rows)).all()
    model.save(tmp_path / "model.ils")
    assert load(tmp_path / "model.ils").explain(rows, immutable="noise").sentences() == answers.sentences()
    edited = model.explain(rows, search="paper").counterfactuals
    assert (model.predict(edited) != model.predict(rows.loc[edited.index])).all()


def test_a_float32_row_has_the_same_position_after_a_csv_file():
    model, frame = fitted((COUNTS / 10).astype("float32"))
    np.testing.assert_array_equal(model.transform(through_csv(frame)), model.transform(frame))


@pytest.mark.parametrize(
    ("values", "limit", "sentence"),
    [
        (pd.Series([0.1, 3.4], dtype="float32[pyarrow]"), 1.75, "0.1 to 1.8"),
        (pd.Series([1e12 + 0.25, 1e12 + 0.75]), 1e12 + 0.505, "1000000000000.25 to 1000000000000.51"),
        (pd.Series([1e-30, 9e-30]), 4.5e-30, "1e-30 to "),
    ],
)
def test_the_step_is_fine_and_shown_in_full(values, limit, sentence):
    frame = values.to_frame("x")
    answers = Explainer(lambda rows: rows.x.to_numpy(float) > limit).fit(frame).explain(frame.head(1))
    assert sentence in answers.sentences()[0]
    assert limit < answers.counterfactuals.x.iloc[0] < values.iloc[1]


def test_dates_given_as_text_come_back_as_text():
    model, frame = fitted(DAYS)
    edited = model.explain(through_csv(frame.head(5)), immutable="noise").counterfactuals
    expected = through_csv(model.explain(frame.head(5), immutable="noise").counterfactuals)
    pd.testing.assert_frame_equal(edited, expected)


def test_rows_keep_their_own_time_zone():
    model, frame = fitted(DAYS.dt.tz_localize("Europe/Rome"))
    rows = frame.head(5)
    in_tokyo = model.explain(rows.assign(x=rows.x.dt.tz_convert("Asia/Tokyo"))).counterfactuals
    pd.testing.assert_series_equal(
        in_tokyo.x, model.explain(rows).counterfactuals.x.dt.tz_convert("Asia/Tokyo")
    )


def test_a_row_far_outside_the_training_range_is_explained():
    model, frame = fitted(COUNTS * 1.0)
    assert model.explain(frame.head(1).assign(x=1e300)).found.all()


@pytest.mark.parametrize("as_array", [False, True])
def test_a_model_may_write_to_its_input(as_array):
    def model(rows):
        cells = rows if as_array else rows.iloc
        cells[:, 1] *= 2
        return cells[:, 1] > 1

    rows = TABLE.head(2).to_numpy(copy=True) if as_array else TABLE.head(2)
    answers = Explainer(model).fit(TABLE.to_numpy() if as_array else TABLE).explain(rows)
    np.testing.assert_array_equal(rows, TABLE.head(2))
    np.testing.assert_array_equal(answers.counterfactuals, [[0, 0.51], [1, 0.51]])


@pytest.mark.parametrize("rows", [100, 6000])
def test_a_text_column_changes_only_if_it_is_named_a_category(rows):
    frame = pd.DataFrame({name: [f"{name}{at}" for at in range(rows)] for name in ("id", "town")}).assign(
        age=30
    )

    def model(table):
        return table.town == "town77"

    explainer = Explainer(model).fit(frame)
    assert explainer.encoder_.ignored_ == ["id", "town"]
    assert not explainer.explain(frame.tail(1)).found.any()
    edited = Explainer(model, categorical=["town"]).fit(frame).explain(frame.tail(1)).counterfactuals
    assert edited.to_numpy().tolist() == [[f"id{rows - 1}", "town77", 30]]


def test_nan_from_the_model_is_no_class():
    def model(rows):
        return np.where((rows.x < 10) & (rows.y > 0.5), np.nan, rows.y > 0.2)

    frame = TABLE[(TABLE.x == 0) | (TABLE.x >= 10)]
    explainer = Explainer(model).fit(frame)
    row = pd.DataFrame({"x": [10], "y": [0.9]})
    assert explainer.explain(row, 0).changes[["column", "after"]].to_numpy().tolist() == [["y", 0.2]]
    with pytest.raises(ValueError, match="returned NaN"):
        explainer.explain(row.assign(x=5))


def test_a_frame_of_probabilities_names_the_classes():
    explainer = Explainer(lambda rows: pd.DataFrame({"no": 1 - rows.y, "yes": rows.y})).fit(TABLE)
    assert explainer.explain(TABLE.head(1), "yes").sentences() == [
        "Predicted no. To get yes, change y from 0 to 0.51."
    ]


class Network(torch.nn.Module):
    def __init__(self, finish):
        super().__init__()
        self.finish = finish

    def forward(self, rows):
        return self.finish(rows[:, :1] - 49.5)


@pytest.mark.parametrize(
    "model",
    [
        Network(torch.squeeze),
        Network(lambda logit: torch.cat([-logit, logit], 1).squeeze()),
        lambda rows: torch.tensor(rows.x.to_numpy() - 49.5, requires_grad=True).sigmoid(),
    ],
)
def test_squeezed_and_tracked_tensors(model):
    assert Explainer(model).fit(TABLE).explain(TABLE.head(1)).counterfactuals.x.tolist() == [50]


def test_a_network_that_returns_a_tuple_is_refused():
    with pytest.raises(TypeError, match="returned a tuple"):
        Explainer(Network(lambda logit: (logit, logit))).fit(TABLE)


def test_an_svm_that_scores_pairs_of_classes():
    model = SVC(decision_function_shape="ovo").fit(TABLE, TABLE.x // 25)
    answers = Explainer(model).fit(TABLE).explain(TABLE.head(2), np.array(3))
    assert model.predict(answers.counterfactuals).tolist() == [3, 3]


def test_an_array_takes_the_training_tables_names():
    explainer = Explainer(LogisticRegression().fit(TABLE, TABLE.x > 49)).fit(TABLE)
    assert explainer.explain(TABLE.to_numpy()[:2]).sentences() == explainer.explain(TABLE[:2]).sentences()


def test_a_tuple_may_name_one_column():
    frame = TABLE.set_axis(pd.MultiIndex.from_tuples([("a", "x"), ("a", "y")]), axis=1)
    explainer = Explainer(lambda rows: (rows["a", "x"] > 1) | (rows["a", "y"] > 0.9)).fit(frame)
    assert explainer.explain(frame.head(1), immutable=("a", "x")).changes["column"].tolist() == [("a", "y")]


@pytest.mark.parametrize(("limits", "after"), [((200, 300), 251), ((-300, -200), -251)])
def test_all_of_a_range_outside_the_training_range_is_searched(limits, after):
    explainer = Explainer(lambda rows: rows.x.abs() > 250).fit(TABLE)
    assert explainer.explain(TABLE.head(1), ranges={"x": limits}).counterfactuals.x.tolist() == [after]


@pytest.mark.parametrize("dtype", ["int64", "Int64"])
def test_a_whole_number_typed_into_a_column_of_fractions_may_take_one(dtype):
    row = pd.DataFrame({"x": [0], "y": [0]}, dtype=dtype)
    edited = Explainer(lambda rows: rows.y > 0.5).fit(TABLE).explain(row).counterfactuals
    assert edited.to_numpy().tolist() == [[0, 0.51]] and edited.x.dtype == dtype and row.y.dtype == dtype


def test_whole_numbers_stay_whole_on_a_shared_scale():
    model = ILSClassifier(2, label_weight=0, scaling="shared").fit(TABLE, TABLE.x > 49)
    assert model.explain(TABLE.head(2)).counterfactuals.dtypes.equals(TABLE.dtypes)


def test_a_function_may_return_nullable_columns():
    table = TABLE.convert_dtypes()
    explainer = Explainer(lambda rows: pd.DataFrame({"no": 1 - rows.y, "yes": rows.y})).fit(table)
    assert explainer.explain(table.head(1), "yes").counterfactuals.y.tolist() == [0.51]
    with pytest.raises(ValueError, match="returned NaN"):
        explainer.explain(table.head(2).shift())


@pytest.mark.parametrize(("dtype", "shown"), [("boolean", "[False, True]"), ("Int64", "[0, 1]")])
def test_a_nullable_target_keeps_its_labels(dtype, shown):
    model = ILSClassifier(2, label_weight=0).fit(TABLE, (TABLE.x > 49).astype(dtype).array)
    assert str(model.classes_.tolist()) == shown


@pytest.mark.parametrize(("ignore", "left_out"), [(None, []), (0, [0]), ([0], [0])])
def test_ignore_takes_none_or_one_name(ignore, left_out):
    model = ILSClassifier(1, label_weight=0, ignore=ignore).fit(TABLE.to_numpy(), TABLE.x > 49)
    assert model.encoder_.ignored_ == left_out


def test_groups_need_names():
    with pytest.raises(ValueError, match="one_hot_groups must be a dict"):
        ILSClassifier(one_hot_groups=[["x", "y"]]).fit(TABLE, TABLE.x > 49)
