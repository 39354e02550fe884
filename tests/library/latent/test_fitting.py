import io
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits

from ils import ILS
from ils._latent import blocks
from ils._latent.divergence import Divergence
from ils._utils import progress
from ilsbench.baselines.vae import VAEEmbedding


@contextmanager
def default_dtype(dtype):
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


MODES = {
    "float64": lambda: default_dtype(torch.float64),
    "bfloat16": lambda: default_dtype(torch.bfloat16),
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
    "autocast": lambda: torch.autocast("cpu"),
}
FITS = {
    "lbfgs": lambda X: ILS(2, label_weight=0.3).fit(X[:100, :5], X[:100, 0] > 0),
    "wide": lambda X: ILS(2, max_iter=1).fit(X),
    "adam": lambda X: ILS(2, label_weight=0.3, solver="adam", max_iter=5).fit(X[:100, :5], X[:100, 0] > 0),
    "vae": lambda X: VAEEmbedding(epochs=1, min_steps=3).fit(X[:100, :5]),
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", FITS)
def test_the_callers_torch_modes_change_nothing(name, mode):
    X = np.random.default_rng(0).normal(size=(1030, 1030))
    rows = X[:20] if name == "wide" else X[:20, :5]
    with MODES[mode]():
        fitted = FITS[name](X)
    np.testing.assert_array_equal(fitted.transform(rows), FITS[name](X).transform(rows))


@pytest.mark.parametrize("label_weight", [0, 1])
@pytest.mark.parametrize("k", [2, 15])
def test_the_path_of_large_tables_fits_as_well(monkeypatch, k, label_weight):
    X, y = load_digits(return_X_y=True)
    rows = torch.tensor(X - X.mean(axis=0))

    def loss():
        space = ILS(k, label_weight=label_weight).fit(X, y)
        return Divergence(rows / space.sigma_, 512, torch.tensor(y), label_weight)(
            torch.tensor(space.components_.T)
        )[0]

    usual = loss()
    monkeypatch.setattr(blocks, "_LARGE_CELLS", 1)
    assert usual != loss() < 1.03 * usual


def test_wide_blocks_have_the_loss_of_narrow_ones():
    rows = torch.randn(40, 6, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    weights, padded = torch.eye(100, 2, dtype=torch.float64), torch.nn.functional.pad(rows, (0, 94))
    assert Divergence(padded, 10)(weights)[0] == pytest.approx(
        Divergence(rows, 10)(weights[:6])[0], rel=1e-12
    )


@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_in_a_terminal_only(monkeypatch, solver, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    ILS(2, solver=solver, max_iter=2).fit(np.eye(5))
    assert "Fitting the space" in stream.getvalue() if is_terminal else not stream.getvalue()
