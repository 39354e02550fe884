import doctest
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA, KernelPCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import loans

import ils
from ils import ILS, ILSClassifier
from ils._latent import selection
from ils._latent.neighbours import KNN


@parametrize_with_checks([ILS(), ILSClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_pipeline_grid_search_and_set_output():
    X, y = load_wine(return_X_y=True, as_frame=True)
    steps = make_pipeline(StandardScaler(), ILS(), KNeighborsClassifier()).set_output(transform="pandas")
    search = GridSearchCV(steps, {"ils__n_components": [1, 5]}, cv=3).fit(X, y)
    assert search.best_params_ == {"ils__n_components": 5}
    assert search.best_estimator_[:2].transform(X).columns.tolist() == [f"ils{at}" for at in range(5)]

    frame, labels = loans()
    model = ILSClassifier(3, classifier=LogisticRegression()).set_output(transform="pandas")
    best = GridSearchCV(model, {"classifier__alpha": [1e9, 1]}, cv=3).fit(frame, labels).best_estimator_
    assert best.classifier.alpha == 1
    assert best.transform(frame).index.equals(frame.index)
    assert best.explain(frame.head()).found.all()


def test_it_predicts_new_rows_in_any_column_order():
    (frame, labels), (new, truth) = loans(1000, missing=True), loans(300, seed=1, missing=True)
    model = ILSClassifier().fit(frame, labels)
    assert model.score(new, truth) > 0.85
    assert model.cv_accuracy_ == pytest.approx(model.score(new, truth), abs=0.06)
    assert (model.predict(new[new.columns[::-1]].assign(note="x")) == model.predict(new)).all()
    with pytest.raises(ValueError, match=r"lacks columns.*'age'"):
        model.predict(new.drop(columns="age"))


def test_the_smallest_k_and_weight_win_a_tie():
    y = np.arange(100) % 2
    X = np.random.default_rng(0).normal(size=(100, 8)) + 50 * y[:, None]
    model = ILSClassifier(classifier=KNN(5)).fit(X, y)
    assert (model.n_components_, model.label_weight_, model.cv_accuracy_) == (2, 0, 1)


@pytest.mark.parametrize("classifier", [None, KNN(5)])
def test_labels_do_not_leak_into_the_cross_validation(classifier):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(200, 150)), random.integers(2, size=200)
    assert ILSClassifier(classifier=classifier).fit(X, y).cv_accuracy_ < 0.65


def test_dtypes_do_not_change_the_model_or_its_answers():
    frame, labels = loans(missing=True)
    variants = [
        frame.astype({"housing": object}),
        frame.astype({"housing": "category"}),
        frame.astype({"age": "Int64", "income": "Float64", "insured": "boolean", "housing": "string"}),
    ]
    expected = ILSClassifier().fit(frame, labels)
    for variant in variants:
        model = ILSClassifier().fit(variant, labels)
        np.testing.assert_array_equal(model.transform(variant), expected.transform(frame))
        answers = model.explain(variant.head(30))
        assert answers.sentences() == expected.explain(frame.head(30)).sentences()
        assert answers.counterfactuals.dtypes.equals(variant.dtypes)


def test_a_class_of_one_row_fits():
    frame, labels = loans(60)
    labels.iloc[0] = "rare"
    answers = ILSClassifier(classifier=KNN(5)).fit(frame, labels).explain(frame.head(), target="rare")
    assert not answers.found.any()
    assert "no training row" in answers.reasons[0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X, ["a"] * len(X)), "one class"),
        (lambda X, y: (X, X.income), "continuous"),
        (lambda X, y: (X, y.where(X.age > 20)), "target is missing"),
        (lambda X, y: (X, y[:5]), "target has 5"),
        (lambda X, y: (X.assign(income=np.inf), y), "'income' holds infinity"),
        (lambda X, y: (X.rename(columns={"term": "age"}), y), "'age' is used twice"),
        (lambda X, y: (X[:0], y[:0]), "empty"),
        (lambda X, y: (pd.DataFrame(np.zeros((len(X), 20_001))), y), "limit is 20,000"),
    ],
)
def test_bad_tables_are_named(spoil, message):
    with pytest.raises(ValueError, match=message):
        ILSClassifier().fit(*spoil(*loans()))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"clusters": 0}, "clusters must be a whole number"),
        ({"clusters": 2.5}, "clusters must be a whole number"),
        ({"space": "pca"}, "space must be a linear transformer"),
        ({"space": StandardScaler()}, "space must be a linear transformer"),
        ({"space": KernelPCA(2, kernel="rbf")}, "KernelPCA is not linear"),
        ({"space": PCA(), "label_weight": 1}, "label_weight .* PCA lacks"),
        ({"class_weight": "even"}, "class_weight must be"),
        ({"class_weight": {"aproved": 2}}, "Did you mean 'approved'"),
        ({"class_weight": {"approved": -1}}, "zero or more"),
        ({"class_weight": "balanced", "classifier": KNN(5)}, "KNN takes no weights"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        ILSClassifier(**settings).fit(*loans(60))


@pytest.mark.parametrize(
    "space",
    [PCA(3), PCA(3, whiten=True), TruncatedSVD(3), LinearDiscriminantAnalysis(), ILS(3, label_weight=2)],
)
def test_any_linear_transformer_can_be_the_space(space):
    frame, labels = loans(150, classes=3)
    model = ILSClassifier(space=space).fit(frame, labels)
    theirs = model.space_.transform(model.encoder_.transform(frame))
    np.testing.assert_allclose(model.transform(frame), theirs - theirs.mean(axis=0), atol=1e-4)
    assert type(model.space_) is type(space) and not hasattr(space, "n_features_in_")
    assert model.n_components_ == (space.n_components or 2)
    assert model.label_weight_ == getattr(space, "label_weight", 0)
    assert model.explain(frame.head()).found.all()


def test_k_is_chosen_in_the_space_that_was_given():
    frame, labels = loans(150)
    model = ILSClassifier([1, 4], space=PCA()).fit(frame, labels)
    order = selection.sample(model.labels_, np.random.default_rng(0))
    folds = PredefinedSplit(np.arange(len(order)) % 5)
    search = GridSearchCV(make_pipeline(PCA(), KNN(5)), {"pca__n_components": [1, 4]}, cv=folds)
    search.fit(model.encoder_.transform(frame)[order], model.labels_[order])
    assert model.n_components_ == search.best_params_["pca__n_components"]
    assert model.cv_accuracy_ == pytest.approx(search.best_score_)


def test_clusters_sets_the_number_of_centroids():
    model = ILSClassifier(2, label_weight=0, classifier=KNN(5), clusters=3).fit(*loans())
    assert len(model.engine_.guide.predicted_regions.centroids(0)) == 3


def test_weights_reach_a_classifier_of_ones_own():
    frame, labels = loans(100)
    model = ILSClassifier(3, label_weight=0, classifier=LogisticRegression(), class_weight={"approved": 5})
    weights = np.linspace(1, 2, 100)
    latent = model.fit(frame, labels, weights).transform(frame)
    stock = LogisticRegression(class_weight={"approved": 5}).fit(latent, labels, weights)
    np.testing.assert_allclose(model.predict_proba(frame), stock.predict_proba(latent), atol=1e-6)


@pytest.mark.parametrize("classifier", [None, KNN(5)])
def test_saliency_is_the_movement_that_a_column_causes(classifier):
    frame, labels = loans(missing=True)
    model = ILSClassifier(classifier=classifier).fit(frame, labels)
    features = model.encoder_.transform(frame) - model.space_.mean_
    by_row = model.saliency(frame)
    for column in model.encoder_.columns_:
        own = [name.startswith(column.name) for name in model.encoder_.get_feature_names_out()]
        moved = features[:, own] @ model.space_.components_[:, own].T
        np.testing.assert_allclose(by_row[column.name], np.linalg.norm(moved, axis=1), atol=1e-9)
    overall = np.sqrt(np.square(by_row).mean())
    np.testing.assert_allclose(model.saliency()[overall.index], overall, rtol=1e-5)


@pytest.mark.parametrize("name", ["ILS", "ILSClassifier", "Explainer", "load"])
def test_docstring_examples(name):
    outcome = doctest.testmod(sys.modules[getattr(ils, name).__module__])
    assert outcome.attempted > 0 == outcome.failed


def test_plots_need_no_import_of_their_own():
    subprocess.run([sys.executable, "-c", "import ils; ils.plots.path"], check=True)


def test_the_library_imports_no_harness_package():
    code = "import ils, sys; ils.ILSClassifier, ils.Explainer; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"hydra", "openml", "umap", "trimap", "matplotlib", "ilsbench"} & set(loaded.split())
