import doctest

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from tables import loans, pipeline

from ils import KNN, Explainer, ILSClassifier, plots


@pytest.fixture
def ax():
    ax = Figure().subplots()
    yield ax
    ax.figure.draw_without_rendering()


def arrows(ax):
    return [text for text in ax.texts if getattr(text, "arrow_patch", None)]


def test_feature_vectors_end_at_the_weights(ax):
    frame, labels = loans()
    model = ILSClassifier(2, classifier=KNN(5)).fit(frame.rename(columns={"age": r"$\age$"}), labels)
    tips = sorted(arrow.xy for arrow in arrows(plots.feature_vectors(model, ax)))
    np.testing.assert_allclose(tips, sorted(map(tuple, model.space_.components_.T)))


def test_a_label_that_had_to_move_is_tied_to_its_vector(ax):
    plots.feature_vectors(pd.DataFrame([[1, 0], [0.5, 0.01]], ["long", "short"]), ax)
    (line,), label = ax.lines, next(text for text in ax.texts if text.get_text() == "short")
    np.testing.assert_allclose(line.get_xydata(), [(0.5, 0.01), label.get_position()])


def test_a_path_leads_from_the_row_to_its_answer(ax):
    frame, labels = loans()
    model = ILSClassifier().fit(frame, labels)
    answers = model.explain(frame.head(1), ranges={"age": (90, 91), "term": (7, 8)})
    steps = arrows(plots.path(model, answers, ax=ax))
    assert len(steps) == len(answers.changes)
    np.testing.assert_allclose(steps[0].xyann, model.transform(frame.head(1))[0, :2])
    np.testing.assert_allclose(steps[-1].xy, model.transform(answers.counterfactuals)[0, :2])


def test_changes_of_a_foreign_model(ax):
    frame, labels = loans()
    explainer = Explainer(pipeline(LogisticRegression()).fit(frame, labels)).fit(frame)
    answers = explainer.explain(frame.head(2))
    shown = [label.get_text() for label in plots.changes(explainer, answers, 1, ax=ax).get_yticklabels()]
    assert shown == answers.changes["column"][answers.changes["row"] == 1].tolist()
    with pytest.raises(ValueError, match="no answer 3"):
        plots.path(explainer, answers, answer=3, ax=ax)


def test_images_mark_only_the_changed_pixel(ax):
    before = np.arange(16.0)
    picture = plots.images(before, np.where(before == 5, 15, before), (4, 4), ax).images[0].get_array()
    assert np.argwhere(picture[..., 0] != picture[..., 2]).tolist() == [[1, 9]]


def test_names_on_a_path_do_not_cover_each_other(ax):
    frame, labels = loans()
    model = ILSClassifier(2).fit(frame, labels)
    row = frame.head(1)
    nudged = {name: (row[name].item() + 1, None) for name in ("age", "term", "income")}
    plots.path(
        model, model.explain(row, model.predict(row), ranges=nudged), ax=ax
    ).figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts if text.get_text()]
    assert len(boxes) >= 3 and all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_rare_levels_do_not_crowd_out_the_features_that_matter(ax):
    frame, labels = loans()
    model = ILSClassifier(2, classifier=KNN(5)).fit(
        frame.assign(town=["rare"] + ["a", "b"] * (len(frame) // 2 - 1) + ["a"]), labels
    )
    names = model.encoder_.get_feature_names_out().tolist()
    model.space_.components_[:, names.index("town=rare")] = np.abs(model.space_.components_).max() * 1.1
    assert "town=rare" not in [text.get_text() for text in plots.feature_vectors(model, ax, top=2).texts]


def test_a_category_is_drawn_on_no_range(ax):
    frame = pd.DataFrame({"housing": ["free", "own", "rent"]})
    explainer = Explainer(lambda rows: rows.housing == "own").fit(frame)
    assert not plots.changes(explainer, explainer.explain(frame), ax=ax).lines


def test_a_number_that_follows_a_curve_gets_one_vector(ax):
    plots.feature_vectors(ILSClassifier().fit(*loans()), ax, top=100)
    names = [text.get_text().split("=")[0] for text in ax.texts if text.get_text()]
    assert (names.count("income"), names.count("housing")) == (1, 3)


def test_a_curve_is_what_its_column_adds_to_the_log_odds(ax):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"dose": random.uniform(-2, 2, 800), "site": random.choice(["a", "b", "$c$"], 800)})
    model = ILSClassifier(2).fit(
        frame, frame.dose**2 + (frame.site == "a") + random.logistic(size=800) / 3 > 1.5
    )
    assert plots.curves(model, ax=ax) is ax
    assert [panel.get_title() for panel in ax.figure.axes] == ["dose", "site"]
    doses, heights = ax.lines[-1].get_data()
    odds = np.diff(np.log(model.predict_proba(pd.DataFrame({"dose": doses, "site": "b"})))).ravel()
    np.testing.assert_allclose(heights - heights[0], odds - odds[0], atol=1e-6)
    assert abs(doses[heights.argmin()]) < 0.5


@pytest.mark.parametrize("settings", [{}, {"classifier": KNN(5), "n_components": 1, "label_weight": 0}])
def test_curves_draws_every_kind_of_column(ax, settings):
    frame, labels = loans(150, classes=3, missing=True)
    days = pd.to_timedelta(frame.age, unit="D")
    frame = frame.assign(
        waited=days, opened=pd.Timestamp("2020-01-01", tz="UTC") + days, empty=np.nan, same=1
    )
    model = ILSClassifier(**settings).fit(frame, labels)
    plots.curves(model, ax=ax)
    assert {panel.get_title() for panel in ax.figure.axes} == set(frame.columns)
    with pytest.raises(ValueError, match="Did you mean 'income'"):
        plots.curves(model, ["incme"], ax)


def test_an_outlier_does_not_squash_its_curve(ax):
    frame, labels = loans()
    frame.iloc[0, frame.columns.get_loc("income")] = 1e9
    assert plots.curves(ILSClassifier(2).fit(frame, labels), "income", ax).get_xlim()[1] < 1000


def test_docstring_examples():
    outcome = doctest.testmod(plots)
    plt.close("all")
    assert outcome.attempted > 0 == outcome.failed
