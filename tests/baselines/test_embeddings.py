"""Every test that needs UMAP or TriMap is in this file, so that one worker pays for compiling them."""

import platform
from importlib.resources import files

import numpy as np
import pytest
import torch
import yaml
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs
from sklearn.decomposition import PCA
lazy import umap
lazy from trimap import TRIMAP

from ilsbench.baselines.vae import VAEEmbedding
from ilsbench.datasets.loading import load_split
from ilsbench.metrics.neighbours import neighbour_graph
from ilsbench.scripts.bench.plain_cells import stock_embedding
from ilsbench.scripts.experiments import embedding
lazy from ilsbench.baselines.trimap import TriMap, seeded

METHODS = {
    path.name.removesuffix(".yaml"): {
        name: value for name, value in yaml.safe_load(path.read_text()).items() if name != "for_images"
    }
    for path in sorted((files("ilsbench.conf") / "method").iterdir(), key=str)
}
DIGITS = load_digits().data[:400] / 16


def embed(name, rows, k, seed=0):
    return embedding.make_method(METHODS[name], k, seed).fit_transform(rows)


@pytest.mark.parametrize(
    "name", [name for name, own in METHODS.items() if not {"supervised", "reduces"} & {*own}]
)
def test_every_unsupervised_reduction_keeps_the_contract(name):
    rows, labels = make_blobs(90, 12, centers=3, center_box=(-1, 1), cluster_std=0.05, random_state=0)
    untouched = rows.copy()
    latent = embed(name, rows, 3)
    assert latent.shape == (90, 3)
    np.testing.assert_array_equal(rows, untouched)
    np.random.seed(123)
    torch.manual_seed(123)
    np.testing.assert_array_equal(embed(name, rows, 3), latent)
    assert (labels[neighbour_graph(latent, 5).indices] == labels[:, None]).mean() > 0.95


@pytest.mark.parametrize("name", ["umap", "trimap", "vae"])
def test_the_seed_matters(name):
    assert not np.allclose(embed(name, DIGITS[:60], 2, 0), embed(name, DIGITS[:60], 2, 1))


@pytest.mark.parametrize("width", [30, 130])
@pytest.mark.skipif(platform.machine() == "arm64", reason="Annoy's neighbours are wrong on Apple Silicon")
def test_trimap_with_shared_triplets_is_the_librarys(width):
    rows = np.random.default_rng(0).random((200, width))
    # Rounding in the start grows with every step, so the comparison is of the first ones.
    settings = METHODS["trimap"] | {"n_iters": 10}
    ours = embedding.make_method(settings, 3, 0).fit_transform(rows)
    stock, _ = stock_embedding(settings, rows, rows, 3, 0)
    assert np.linalg.norm(ours - stock) < 0.01 * np.linalg.norm(stock)


class ExactIndex:
    """Annoy's interface, by brute force."""

    def __init__(self, width, metric):
        self.rows = []

    def add_item(self, position, row):
        self.rows.append(row)

    def build(self, trees):
        self.distances = cdist(self.rows, self.rows)

    def get_nns_by_item(self, position, count):
        return np.argsort(self.distances[position], kind="stable")[:count]

    def get_distance(self, first, second):
        return self.distances[first, second]


@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        ((1500, 30), {}),
        ((300, 130), {}),
        ((20, 3), {}),
        ((200, 8), {"n_inliers": 5, "n_outliers": 2, "n_random": 0}),
    ],
)
def test_trimaps_triplets_are_those_of_the_library_with_an_exact_search(monkeypatch, shape, settings):
    rows = np.random.default_rng(0).normal(size=shape)
    monkeypatch.setattr("trimap.trimap_.AnnoyIndex", lambda *_, **__: pytest.fail("used Annoy"))
    ours = TriMap(random_state=3, **settings).prepare(rows)
    monkeypatch.setattr("trimap.trimap_.AnnoyIndex", ExactIndex)
    with seeded(3):
        stock = TRIMAP(**settings).sample_triplets(rows)
    np.testing.assert_array_equal(ours.members, stock.triplets)
    np.testing.assert_array_equal(ours.weights, stock.weights, strict=True)


def test_trimap_refuses_rows_too_few_for_an_outlier():
    with pytest.raises(ValueError, match="14 rows, and has 13"):
        TriMap().fit_transform(DIGITS[:13])


def test_umap_on_the_shared_graph_builds_the_librarys_fuzzy_graph(monkeypatch):
    graphs, fit = [], umap.UMAP.fit
    monkeypatch.setattr(umap.UMAP, "fit", lambda self, *a, **k: graphs.append(fit(self, *a, **k).graph_))
    rows = np.random.default_rng(0).random((150, 10))
    embed("umap", rows, 2)
    stock_embedding(METHODS["umap"], rows, rows, 2, 0)
    np.testing.assert_allclose(graphs[0].toarray(), graphs[1].toarray(), atol=1e-4)


@pytest.mark.parametrize("name", ["umap", "trimap", "ils"])
def test_a_cell_scores_the_same_after_other_cells(name):
    wine, iris = (load_split({"name": bundled, "bundled": bundled}) for bundled in ("wine", "iris"))

    def scores(split, k):
        return embedding.run(split, METHODS[name], k, 0).scores | {"fit_seconds": 0}

    scores(iris, 2)
    alone = scores(wine, 3)
    scores(wine, 5)
    assert scores(wine, 3) == alone


def test_the_vae_converges_with_no_collapse_and_the_papers_schedule_does_not():
    def error(name):
        vae = embedding.make_method(METHODS[name], 5, 0)
        latent = torch.from_numpy(vae.fit_transform(DIGITS)).float()
        decoded = vae.network_.decode(latent).detach().numpy() * vae._scale + vae._mean
        return vae.active_units_, np.square(decoded - DIGITS).mean()

    pca = PCA(5).fit(DIGITS)
    linear_error = np.square(pca.inverse_transform(pca.transform(DIGITS)) - DIGITS).mean()
    active_units, ours = error("vae")
    assert active_units == 5
    assert ours < 0.8 * linear_error
    assert error("vae_paper")[1] > linear_error


def test_active_units_show_a_collapse():
    vae = VAEEmbedding(3, variance=1000.0, min_steps=300)
    vae.fit_transform(DIGITS)
    assert vae.active_units_ == 0


@pytest.mark.parametrize("variance", ["fited", 0])
def test_a_bad_variance_is_named(variance):
    with pytest.raises(ValueError, match="variance must be"):
        VAEEmbedding(variance=variance).fit(DIGITS)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_the_vae_trains_as_well_on_a_gpu():
    on_cpu, on_gpu = (VAEEmbedding(5, device=device) for device in ("cpu", "cuda"))
    assert on_gpu.fit_transform(DIGITS).shape == on_cpu.fit_transform(DIGITS).shape
    assert on_gpu.losses_[-1] == pytest.approx(on_cpu.losses_[-1], rel=0.15)
