"""A user's classifier in a file: the name of its class, and the parameters that it was given."""

from importlib import import_module
from inspect import signature
from typing import Any

lazy from ils._storage import retired

CLASSIFIERS = {
    "KNN": "ils._latent.neighbours",
    "KNeighborsClassifier": "sklearn.neighbors",
    "NearestCentroid": "sklearn.neighbors",
    "LogisticRegression": "sklearn.linear_model",
    "RidgeClassifier": "sklearn.linear_model",
    "LinearDiscriminantAnalysis": "sklearn.discriminant_analysis",
    "QuadraticDiscriminantAnalysis": "sklearn.discriminant_analysis",
    "GaussianNB": "sklearn.naive_bayes",
    "SVC": "sklearn.svm",
    "LinearSVC": "sklearn.svm",
    "DecisionTreeClassifier": "sklearn.tree",
    "RandomForestClassifier": "sklearn.ensemble",
    "ExtraTreesClassifier": "sklearn.ensemble",
    "GradientBoostingClassifier": "sklearn.ensemble",
    "HistGradientBoostingClassifier": "sklearn.ensemble",
    "MLPClassifier": "sklearn.neural_network",
}


def given_parameters(estimator: Any) -> dict[str, Any]:
    """Those that are not at their default. A later release may drop any of the others."""
    defaults = {name: own.default for name, own in signature(type(estimator)).parameters.items()}
    given = estimator.get_params(deep=False)
    return {name: value for name, value in given.items() if repr(value) != repr(defaults.get(name))}


def describe(classifier: Any) -> list[Any]:
    name = type(classifier).__name__
    if name not in CLASSIFIERS or type(classifier) is not _class(name):
        raise ValueError(
            f"Cannot save a model whose classifier is {name}. These can be: {', '.join(CLASSIFIERS)}."
        )
    return [name, given_parameters(classifier)]


def build(name: str, parameters: dict[str, Any]) -> Any:
    """The classifier that `describe` described, in this release of scikit-learn's terms."""
    return _class(name)(**parameters) if name == "KNN" else retired.migrate(_class(name), dict(parameters))


def _class(name: str) -> type:
    return getattr(import_module(CLASSIFIERS[name]), name)
