"""Lower bounds on `d_count` for two of Table 5's classifiers: no search can do better."""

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
    """A bound for `pixels` in [0, 1], from every row of the target class and any rows of the other.

    With K voters the target needs m = K / 2 votes, so all but K - m rivals must end up no nearer than m
    target rows. For one rival and one target row that is linear in the pixels, and the fewest pixels that
    achieve it follow from sorting their effects.
    """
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


def madelon_floor(quick: bool) -> Iterator[Line]:
    """Try every whole value of every column. A row that none of them flips needs at least two changes."""
    model, rows = table_5_model("madelon")
    rows = rows.drop_duplicates()[: 20 if quick else None]
    counts = np.bincount(model.explain(rows).changes["row"])
    encoder, knn, floors = model.encoder_, model.classifier_, np.minimum(counts, 2)
    values = [np.arange(column.low, column.high + 1) for column in encoder.columns_]
    column, value = np.repeat(np.arange(len(values)), list(map(len, values))), np.concatenate(values)
    slopes = model.space_.components_.T * encoder.scale_[:, None]
    lengths, deciding = np.linalg.norm(slopes, axis=1)[column], knn.n_neighbors // 2
    for at in np.flatnonzero(counts > 1):
        z, steps = model.transform(rows.iloc[[at]]), value - encoder.codes(rows.iloc[[at]])[0, column]
        distances = np.linalg.norm(model.latent_ - z, axis=1)
        first, second = (np.sort(distances[model.labels_ == label])[deciding] for label in (0, 1))
        far = 2 * np.abs(steps) * lengths >= abs(first - second) - 1e-6  # a shorter step cannot turn the vote
        floors[at] -= (knn.predict(z + steps[far, None] * slopes[column[far]]) != knn.predict(z)).any()
    shares = (f"{each.mean() / len(values):.5f}" for each in (counts, floors))
    yield Line(f"`d_count` on {len(rows)} madelon rows, against a lower bound", *shares)


def lower_bounds(quick: bool) -> Iterator[Line]:
    yield from madelon_floor(quick)
    yield from mnist_floor(quick)
