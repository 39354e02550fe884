"""Table 2: what its outlier column measures, and ILS's triplet accuracy."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ils import ILS
from ilsbench.metrics.embedding import Embedding, Points
from ilsbench.metrics.neighbours import neighbour_graph
from ilsbench.metrics.outlier_change import N_NEIGHBOURS, outlier_factors, outliers
from ilsbench.metrics.triplet_accuracy import sample_triplets, score, triplet_accuracy, triplet_order
from ilsbench.scripts.causes.check import SMALL, Check
from ilsbench.scripts.paper_setup import SEED, Setup
from ilsbench.scripts.report.data import published
from ilsbench.scripts.report.data.names import METHODS

TEST_SHARE = 0.33
OUTLIER_CASES = (
    ("adult", "pca"),
    ("adult", "umap"),
    ("fashion", "pca"),
    ("madelon", "trimap"),
    ("anneal", "trimap"),
)


def whole_counts(setup: Setup) -> Iterator[Check]:
    """A share of n rows is a whole number over n, which on a small dataset is unlikely to be chance."""
    sizes = {name: int(published.text(name, "", "rows")) for name in SMALL}
    training = {name: rows - math.ceil(TEST_SHARE * rows) for name, rows in sizes.items()}
    for method in ("ils", "vae", "pca", "umap", "trimap"):
        shares = [(float(published.text(name, method, "outlier_change")), n) for name, n in training.items()]
        shares = [(share, rows) for share, rows in shares if share]
        whole = sum(round(round(share * rows) / rows, 4) == share for share, rows in shares)
        what = f"{METHODS[method]}: published outlier changes above 0 that are a whole count of rows"
        yield Check(what, f"{whole} of {len(shares)}")


def outlier_measures(setup: Setup) -> Iterator[Check]:
    """The paper's text counts changed labels, and the authors' code averages squared changes of factor."""
    space_of = lru_cache(maxsize=1)(setup.space)
    for name, method in OUTLIER_CASES:
        space, k = space_of(name), max(published.dimensions(method))
        (latent,) = setup.embeddings(space, method, [k])
        graphs = space.train.neighbours(N_NEIGHBOURS), neighbour_graph(latent, N_NEIGHBOURS)
        before, after = map(outliers, graphs)
        squared = np.square(np.subtract(*map(outlier_factors, graphs))).mean()
        yield Check(
            f"Outliers in {name} after {METHODS[method]} at k = {k}",
            f"{before.mean():.4f} of the rows before, {np.mean(before & ~after):.4f} lost and "
            f"{np.mean(after & ~before):.4f} new; mean squared change of factor {squared:.4f}",
            published.text(name, method, "outlier_change"),
        )


def sigma_of_the_code(setup: Setup) -> Iterator[Check]:
    """The paper's text has a σ of 1, and the authors' code of 5."""
    for name in ("isolet", "mnist", "fashion"):
        rows = setup.encoded(name)[0]
        triplets, model = sample_triplets(len(rows), SEED), ILS(max(published.K), sigma=5)
        kept = triplet_accuracy(triplet_order(rows, triplets), model.fit_transform(rows), triplets)
        what = f"Triplet accuracy of ILS on {name}, k = {model.n_components}, σ = {model.sigma}"
        yield Check(what, f"{kept:.4f}", published.text(name, "ils", "triplet_accuracy"))


def madelon_convergence(setup: Setup) -> Iterator[Check]:
    space, k = setup.space("madelon"), max(published.K)
    for title, model in (("default", ILS(k)), ("run to convergence", ILS(k, tol=1e-6, max_iter=200))):
        model.fit(space.train.coordinates)
        training, held_out = (
            score(Embedding(rows, Points(model.transform(rows.coordinates))))
            for rows in (space.train, space.test)
        )
        yield Check(
            f"Triplet accuracy of ILS on madelon, k = {k}, {title}",
            f"{training:.4f}; held out {held_out:.4f}",
            published.text("madelon", "ils", "triplet_accuracy"),
        )
