"""Counterfactuals of a few images, among all the classes: Fig. 4.

For each of `targets` it takes the next test image that the classifier gets right and that is of another
class, so every search gets the same ones. There are no scores. Details:

- shape: the images' height and width.
- images: one entry a target, with label and target (class names), found, and before and after: flat lists
  of grey levels from 0 to 255. `after` is cut to that range, and equals `before` where nothing was found.
"""

from collections.abc import Iterator

lazy import numpy as np

from ilsbench.scripts.experiments.checking import check_list
from ilsbench.scripts.experiments.result import Result, Skipped
from ilsbench.scripts.experiments.searching import Subject, attempt, check_searches, plan_searches
from ilsbench.scripts.experiments.task import Planned, Planning, Settings, Task
lazy from ils import KNN
lazy from ils._tabular.encoding import unknown_name
lazy from ilsbench.datasets.loading import Split
lazy from ilsbench.metrics.success import successes


def plan(job: Planning) -> Iterator[Planned]:
    return plan_searches(job, "images", ["targets", "clusters"])


def check(settings: Settings) -> None:
    check_searches(settings, "images", ["view"])
    check_list("images.targets", settings["images"]["targets"])


TASK = Task(
    title="Counterfactual images",
    plan=plan,
    needs="an entry in images.datasets, such as +images.datasets.NAME={k:10,neighbours:20}",
    settings={
        "spaces": ["ils"],
        "clusters": 5,
        "targets": ["8", "9", "8"],
        "datasets": {"mnist": {"k": 30, "neighbours": 20}, "digits": {"k": 10, "neighbours": 20}},
    },
    check=check,
    order=3,
)


def run(split: Split, settings: Settings, k: int | None, seed: int) -> Result:
    if split.image_shape is None:
        raise Skipped(f"{split.name} has no image_shape")
    subject = Subject(split, settings, k, KNN(settings["neighbours"]), seed)
    classes = [str(name) for name in subject.classes]
    pixels, labels = subject.encoder.transform(split.test), split.y_test.astype(str)
    free = np.array(classes)[subject.latent_model.predict(pixels)] == labels
    chosen = []
    for target in map(str, settings["targets"]):
        if target not in classes:
            raise unknown_name("images.targets", target, classes, "class")
        candidates = np.flatnonzero(free & (labels != target))
        if not len(candidates):
            raise Skipped(f"no test image is left to turn into a {target}")
        chosen.append(candidates[0])
        free[candidates[0]] = False

    targets = np.array([classes.index(str(target)) for target in settings["targets"]])
    after = subject.encoded(
        attempt(settings["search"], subject.setup, split.test.iloc[chosen], targets).answers
    )
    found = successes(subject.latent_model.predict, after, targets)
    images = [
        {
            "label": str(labels[row]),
            "target": classes[targets[at]],
            "found": bool(found[at]),
            "before": _grey_levels(pixels[row]),
            "after": _grey_levels(after[at]),
        }
        for at, row in enumerate(chosen)
    ]
    return Result({}, {"shape": list(split.image_shape), "images": images})


def _grey_levels(pixels: np.ndarray) -> list[int]:
    return (255 * pixels.clip(0, 1)).round().astype(int).tolist()
