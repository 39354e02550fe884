"""What `label_weight` adds to the KNN accuracy.

In each fold of the training rows, the encoding and the space are fitted without the held-out
rows: once without labels, and once with the weight that `ILSClassifier` chooses by a cross-validation of
its own. Details: label_weights, the weight that each fold chose.
"""

from collections.abc import Iterator

lazy import numpy as np

from ilsbench.metrics.declared import Metric
from ilsbench.scripts.experiments.checking import check_list, check_whole
from ilsbench.scripts.experiments.result import Result
from ilsbench.scripts.experiments.sharing import check_dimension, fit_encoder, scaling_of
from ilsbench.scripts.experiments.task import Planned, Planning, Settings, Stage, Task
lazy from ils import KNN, ILSClassifier
lazy from ilsbench.datasets.loading import Split
lazy from ilsbench.metrics.folds import assign_folds, mean_accuracy


def plan(job: Planning) -> Iterator[Planned]:
    if "ils" not in job.setting("methods"):
        return
    settings = dict(job.setting("label_gain"))
    k = settings.pop("k")
    for seed in job.setting("seeds"):
        yield Planned(stage=Stage.ADDITIONS, method="ils", settings=settings, seed=seed, k=k)


def check(settings: Settings) -> None:
    section = settings["label_gain"]
    check_list("label_gain.label_weights", section["label_weights"])
    for key, least in (("k", 1), ("neighbours", 1), ("folds", 2)):
        check_whole(f"label_gain.{key}", [section[key]], least)


TASK = Task(
    title="The gain from label_weight",
    plan=plan,
    needs="ils among the methods",
    settings={"k": 10, "label_weights": [0, 0.5, 2], "sigma": "scale", "neighbours": 5, "folds": 5},
    check=check,
    metrics={
        "knn_accuracy_without": Metric("Without labels", 1, 3, interval="corrected"),
        "knn_accuracy_with": Metric("With labels", 1, 3, interval="corrected"),
    },
    file="label_gain.csv",
    order=4,
)


def run(split: Split, settings: Settings, k: int | None, seed: int) -> Result:
    k = check_dimension(k, fit_encoder(split), len(split.train))
    labels = np.unique(split.y_train, return_inverse=True)[1]
    folds = assign_folds(labels, seed, settings["folds"])

    def fitted(training: np.ndarray, label_weight: float | list[float]) -> ILSClassifier:
        return ILSClassifier(
            n_components=k,
            classifier=KNN(settings["neighbours"]),
            sigma=settings["sigma"],
            label_weight=label_weight,
            scaling=scaling_of(split),
            random_state=seed,
        ).fit(split.train[training], labels[training])

    with_labels, without, chosen = np.empty_like(labels), np.empty_like(labels), []
    for fold in range(settings["folds"]):
        held_out = folds == fold
        model = fitted(~held_out, [float(weight) for weight in settings["label_weights"]])
        chosen.append(float(model.label_weight_))
        with_labels[held_out] = without[held_out] = model.predict(split.train[held_out])
        if model.label_weight_:
            without[held_out] = fitted(~held_out, 0.0).predict(split.train[held_out])
    scores = {
        "knn_accuracy_without": mean_accuracy(without, labels, folds),
        "knn_accuracy_with": mean_accuracy(with_labels, labels, folds),
    }
    return Result(scores, {"label_weights": chosen})
