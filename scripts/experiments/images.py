"""Counterfactuals of a few images, among all the classes: Fig. 4.

For each of `targets` it takes the next test image that the classifier gets right and that is of another
class, so every search gets the same ones. There are no scores. Details:

- shape: the images' height and width.
- images: one entry a target, with label and target (class names), found, and before and after: flat lists
  of grey levels from 0 to 255. `after` is cut to that range, and equals `before` where nothing was found.
"""

from typing import Any

import numpy as np

from ils._latent.neighbours import KNN
from ils._tabular.encoding import unknown_name
from ilsbench.datasets.loading import Split
from ilsbench.metrics.success import successes
from ilsbench.scripts.experiments.result import Result, Skipped
from ilsbench.scripts.experiments.searching import Subject


def run(split: Split, settings: dict[str, Any], k: int | None, seed: int) -> Result:
    if split.image_shape is None:
        raise Skipped(f"{split.name} has no image_shape")
    subject = Subject(split, k, KNN(settings["neighbours"]), seed)
    classes = [str(name) for name in subject.model.classes_]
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
    after, _ = subject.search(settings["search"], split.test.iloc[chosen], targets)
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
