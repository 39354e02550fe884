from importlib.resources import files

import numpy as np
import pytest
import torch
import yaml
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from ils import ILS
from ils._latent.blocks import stacks
from ils._latent.divergence import Divergence
from ils._latent.fitting import Fitter
from ils._tabular.encoding import TableEncoder
from ilsbench.datasets.loading import load_split

# Leads within this of zero count as equal to PCA.
TIE = 0.002


def triplets_kept(X, Z):
    i, j, k = np.random.default_rng(0).integers(len(X), size=(3, 40_000))

    def order(points):
        return np.square(points[i] - points[j]).sum(axis=1) < np.square(points[i] - points[k]).sum(axis=1)

    return np.mean(order(X) == order(Z))


def lead_over_pca(X, k=4):
    return triplets_kept(X, ILS(k).fit_transform(X)) - triplets_kept(
        X, PCA(k, svd_solver="full").fit_transform(X)
    )


def table(rows=400, features=20, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, features)) * random.uniform(0.5, 2, features)


@pytest.mark.parametrize("label_weight", [0.0, 1.5])
@pytest.mark.parametrize("spread", [0.3, 2.0])
def test_loss_and_gradient_match_autograd(label_weight, spread):
    torch.manual_seed(0)
    rows, labels = torch.randn(70, 6, dtype=torch.float64) * 0.5, torch.randint(3, (70,))
    weights = (torch.randn(6, 3, dtype=torch.float64) * spread).requires_grad_()
    expected = 0
    for part, length in stacks(70, 32):
        for block, own in zip(rows[part].split(length), labels[part].split(length), strict=True):
            others = ~torch.eye(length, dtype=torch.bool)

            def log_similarity(points, penalty, others=others):
                logits = -(points[:, None] - points).square().sum(dim=2) / 2 - penalty
                return logits[others].view(len(points), -1).log_softmax(dim=1)

            p = log_similarity(block, label_weight * (own[:, None] != own))
            expected = expected + (p.exp() * (p - log_similarity(block @ weights, 0))).sum() / 70
    loss, gradient = Divergence(rows, 32, labels, label_weight)(weights.detach())
    assert loss == pytest.approx(expected.item(), rel=1e-8)
    torch.testing.assert_close(gradient, torch.autograd.grad(expected, weights)[0])


def test_transform_is_linear_in_the_input_units():
    X = table() * 50 + 7
    space = ILS(3).fit(X)
    np.testing.assert_allclose(space.transform(X), (X - space.mean_) @ space.components_.T)


def test_it_moves_on_from_pca():
    assert lead_over_pca(load_digits().data, 5) > 0.01


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9), (1e-3, -1e6)])
def test_units_and_offset_do_not_matter(scale, offset):
    X = table()
    moved = ILS(4).fit(X * scale + offset)
    # An offset rounds the input, which moves a weight by about 1e-6; in float32 it would be by 1.
    np.testing.assert_allclose(moved.components_, ILS(4).fit(X).components_, atol=1e-4)
    assert lead_over_pca(X * scale + offset) > TIE


def test_one_extreme_row_does_not_reduce_it_to_pca():
    X = table()
    X[0] *= 1e6
    # With the row left where it is, the lead is zero.
    assert lead_over_pca(X) > 0.01


@pytest.mark.parametrize("seed", range(24))
def test_it_keeps_as_many_triplets_as_pca(seed):
    random = np.random.default_rng(seed)
    rows, features = random.choice([40, 257, 513, 1500]), random.choice([5, 12, 60])
    shape = (rows, features)
    X = [
        random.normal(size=shape) @ random.normal(size=(features, features)),
        random.lognormal(size=shape),
        (random.random(shape) < random.random(features)) + random.normal(0, 0.01, shape),
        random.normal(size=shape) + 5 * random.normal(size=(4, features))[random.integers(4, size=rows)],
        random.normal(size=shape) * 10 ** random.uniform(-3, 3, features),
        random.standard_t(3, size=shape),
    ][seed % 6]
    # Four tight clusters span three dimensions; the next test has them in two.
    assert lead_over_pca(X, random.choice([3, 5] if seed % 6 == 3 else [2, 3, 5])) >= -TIE


def test_clusters_that_span_more_than_k_trade_triplets_for_a_lower_loss():
    """The limit that docs/space.md states. It comes from the loss, so a better solver would not lift it."""
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 60)) + 5 * random.normal(size=(4, 60))[random.integers(4, size=600)]
    assert ILS(2).fit(X).score(X) > score_of_pca(X, 2)
    assert lead_over_pca(X, 2) > -0.07


@pytest.mark.parametrize("name", ["sonar", "credit", "soybean"])
def test_it_keeps_as_many_triplets_as_pca_on_real_data(name, data_dir):
    config = yaml.safe_load((files("ilsbench.conf") / "dataset" / f"{name}.yaml").read_text())
    X = TableEncoder().fit_transform(load_split(config).train)
    assert min(lead_over_pca(X, k) for k in (2, 10, 30)) >= -TIE


@pytest.mark.parametrize("rows", [2, 3, 257, 513])
def test_no_row_count_leaves_a_block_of_one(rows):
    assert np.isfinite(ILS(2).fit_transform(table(rows))).all()


def test_components_beyond_the_rank_are_zero():
    assert not ILS(3).fit(np.ones((30, 5))).components_.any()
    line = np.arange(30.0)[:, None] * np.ones(5)
    assert np.abs(ILS(3).fit(line).components_[1:]).max() == 0


@pytest.mark.parametrize("shape", [(60, 500), (1100, 1100)])
def test_wide_tables(shape):
    random = np.random.default_rng(0)
    X = random.normal(size=(shape[0], 12)) @ random.normal(size=(12, shape[1])) + random.normal(size=shape)
    assert ILS(4).fit(X).score(X) > score_of_pca(X, 4)


def score_of_pca(X, k):
    space = ILS(k).fit(X)
    space.components_ = PCA(k).fit(X).components_
    return space.score(X)


def test_the_fast_solver_does_as_well_as_the_papers():
    X = load_digits().data[:200]
    fast, slow = (-ILS(4, solver=solver).fit(X).score(X) for solver in ("lbfgs", "adam"))
    # PCA is outside the 5% that is allowed, so neither a solver that stays there nor a poor Adam passes.
    assert fast < 1.05 * slow < -score_of_pca(X, 4)


def test_sharing_work_between_dimensions_changes_nothing():
    X = table()
    shared = Fitter(ILS(10), X, None)
    shared.fit(ILS(10))
    np.testing.assert_array_equal(shared.fit(ILS(3)).components_, ILS(3).fit(X).components_)


def test_labels_pull_a_quiet_column_into_the_space():
    X = table(600, 12) * ([0.5] + [1] * 11)
    y = X[:, 0] > 0
    plain, guided = (
        cross_val_score(make_pipeline(ILS(2, label_weight=weight), KNeighborsClassifier()), X, y).mean()
        for weight in (0, 2)
    )
    assert guided > 0.9 > 0.7 > plain


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
def test_cuda_agrees_with_the_cpu(solver):
    X = table()
    cpu, cuda = (ILS(4, solver=solver, device=device).fit(X).score(X) for device in ("cpu", "cuda"))
    assert cuda == pytest.approx(cpu, rel=0.02)
