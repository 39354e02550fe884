"""Shields a fit from the torch modes that the calling program has switched on."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def plain_torch() -> Iterator[None]:
    """Gradients on, and no mixed precision, as if outside `no_grad`, `inference_mode` and `autocast`.

    The default dtype is shared by all threads, so it is left alone: every tensor here names its own.
    """
    with (
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.autocast("cpu", enabled=False),
        torch.autocast("cuda", enabled=False),
    ):
        yield
