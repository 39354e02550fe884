"""`fit` beside the paper's solver, other embeddings and gradient boosting."""

from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_score

from ils import ILS, ILSClassifier
from ilsbench.metrics.triplet_accuracy import sample_triplets, triplet_accuracy, triplet_order
from ilsbench.scripts.bench.plain_cells import stock_embedding
from ilsbench.scripts.bench.timing import Line, compared, timed, times
from ilsbench.scripts.paper_setup import DEFAULTS

SMALL = ("sonar", "clean1", "soybean", "anneal", "credit")
MIDDLE = ("madelon", "clean2", "isolet")
# Here Adam needs many thousand steps of 0.2 s. Cutting it short can only lower the ratio.
_MOST_STEPS = {"clean2": 600}


def solver(quick: bool) -> Iterator[Line]:
    ILS(solver="adam", max_iter=2).fit(np.eye(20))  # torch's optimisers import a great deal on first use
    ratios = []
    for name in SMALL if quick else SMALL + MIDDLE:
        train, test = DEFAULTS.encoded(name)
        limit = _MOST_STEPS.get(name)
        ours, fast = timed(partial(ILS().fit, train))
        theirs, slow = timed(partial(ILS(solver="adam", max_iter=limit).fit, train))
        ratios.append(theirs / ours)
        score, note = slow.score(test), ""
        if slow.n_iter_ == limit:
            score = max(score, ILS(tol=1e-6, max_iter=200).fit(train).score(test))
            note = f"Adam cut short at {limit} steps; against a converged fit, "
        note += f"held-out loss {fast.score(test) / score - 1:+.1%}"
        yield compared(f"`ILS.fit` against Adam, {name}", ours, theirs, note)
    yield Line(f"Geometric mean of those {len(ratios)}", "", "", f"{times(geometric_mean(ratios))} faster")


def embeddings(quick: bool) -> Iterator[Line]:
    train = DEFAULTS.encoded("mnist", 7000 if quick else None)[0]
    ours = timed(partial(ILS(30).fit, train))[0]
    work = f"`ILS.fit`, k = 30, {len(train):,} mnist rows, against"
    for name, title in (("umap", "UMAP"), ("trimap", "TriMap")):
        embed = partial(stock_embedding, DEFAULTS.settings["method"][name], test=train[:0], k=30, seed=0)
        embed(train[:4500])  # compiles it; UMAP takes another path below 4,096 rows
        yield compared(f"{work} {title}", ours, timed(partial(embed, train))[0])


def images(quick: bool) -> Iterator[Line]:
    """Always at full size, since smaller tables take another path."""
    ILS(2).fit(np.eye(20))
    for name in ("mnist", "fashion"):
        train = DEFAULTS.encoded(name)[0].astype(np.float32)
        triplets = sample_triplets(len(train), 0)
        order = triplet_order(train, triplets)
        ours, space = timed(partial(ILS(30).fit, train))
        theirs, pca = timed(partial(PCA(30).fit, train))
        others = [pca] if quick else [pca, ILS(30, tol=1e-6, max_iter=200).fit(train)]
        kept = [triplet_accuracy(order, each.transform(train), triplets) for each in (space, *others)]
        note = "; ".join(
            map("{} {:.4f}".format, ("triplets", "PCA", "run to convergence"), kept, strict=False)
        )
        yield compared(
            f"`ILS.fit`, k = 30, {len(train):,} float32 {name} images, against PCA", ours, theirs, note
        )


def classifier(quick: bool) -> Iterator[Line]:
    data = DEFAULTS.split("adult")
    frame, labels = pd.concat([data.train, data.test]), np.append(data.y_train, data.y_test)
    ours, model = timed(lambda: ILSClassifier().fit(frame, labels))
    theirs, scores = timed(
        lambda: cross_val_score(HistGradientBoostingClassifier(random_state=0), frame, labels)
    )
    note = f"cross-validated accuracy {model.cv_accuracy_:.3f} against {scores.mean():.3f}"
    yield compared("`ILSClassifier().fit`, all of adult, against five folds of boosting", ours, theirs, note)
