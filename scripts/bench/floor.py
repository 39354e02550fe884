"""A proven lower bound on the pixels that any counterfactual for Table 5's mnist classifier must change.

With K voters and two classes, the target needs m = K / 2 votes. So all but K - m rows of the other class must
end up no nearer than m target rows. For one row of each class, "no nearer" is linear in the pixels, and the
fewest pixels that achieve it follow from sorting their effects. Every target row is tried.
"""

from collections.abc import Iterator

import numpy as np

from ilsbench.scripts.bench.explaining import table_5_model
from ilsbench.scripts.bench.timing import Line


def fewest_pixels(
    pixels: np.ndarray,
    z: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    rivals: np.ndarray,
    voters: int,
) -> int:
    """`pixels` lie in [0, 1]. `rivals` may be any rows of the other class; more make the bound tighter."""
    votes = -(-voters // 2)
    pulls, needs = 2 * targets @ weights, np.square(targets - z).sum(axis=1)
    counts = []
    for rival in rivals:
        slopes = (pulls - 2 * rival @ weights).astype(np.float32)
        effects = np.sort(
            np.minimum(slopes * pixels.astype(np.float32), slopes * (pixels - 1).astype(np.float32))
        )
        shortfall = needs - np.square(rival - z).sum() - 1e-4
        fewest = (-effects.cumsum(axis=1) < shortfall[:, None]).sum(axis=1) + (shortfall > 0)
        counts.append(np.sort(fewest)[votes - 1])
    return int(np.sort(counts)[::-1][voters - votes])


def mnist_floor(quick: bool) -> Iterator[Line]:
    model, rows = table_5_model("mnist")
    rows = rows[: 10 if quick else 100]
    answers, voters = model.explain(rows), model.classifier_.n_neighbors
    pixels, starts = model.encoder_.transform(rows), model.transform(rows)
    ends, floors = model.transform(answers.counterfactuals), []
    for at, own in enumerate(model.classifier_.predict(starts)):
        rivals, targets = model.latent_[model.labels_ == own], model.latent_[model.labels_ != own]
        near = [
            np.square(rivals - z).sum(axis=1).argsort()[: voters // 2 + 2] for z in (starts[at], ends[at])
        ]
        weights = model.space_.components_
        floors.append(
            fewest_pixels(pixels[at], starts[at], weights, targets, rivals[np.union1d(*near)], voters)
        )
    floor = np.array(floors) / pixels.shape[1]
    yield Line(
        f"`d_count` on the first {len(rows)} mnist rows, against a lower bound",
        f"{len(answers.changes) / pixels.size:.4f}",
        f"{floor.mean():.4f}",
        note=f"the bound's standard error is {floor.std(ddof=1) / len(floor) ** 0.5:.4f}",
    )
