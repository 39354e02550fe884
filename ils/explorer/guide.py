"""On a wide table a search fits a guiding space, which needs torch: see isolation.py."""

from dataclasses import replace
from functools import cached_property
from operator import attrgetter

from ils.explainer import Explainer, SampleGuide
from ils.explorer.isolation import in_own_process
from ils.space import ILS


class _IsolatedGuide(SampleGuide):
    @cached_property
    def space(self) -> ILS:
        return in_own_process(attrgetter("space"), SampleGuide(**vars(self)))


def with_isolated_guide(explainer: Explainer) -> Explainer:
    """A freshly fitted explainer that will not import torch."""
    engine = explainer.engine_
    explainer.engine_ = replace(engine, guide=_IsolatedGuide(**vars(engine.guide)))
    return explainer
