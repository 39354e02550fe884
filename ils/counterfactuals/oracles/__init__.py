"""Oracles: the ways in which a search asks a model about candidates."""

from ils.counterfactuals.oracles.base import Oracle, Subject
from ils.counterfactuals.oracles.general import GeneralOracle
from ils.counterfactuals.oracles.latent import LatentOracle, NeighbourOracle

# The first that serves a model is used.
ORACLES: tuple[type[Oracle], ...] = (NeighbourOracle, LatentOracle, GeneralOracle)


def choose_oracle(subject: Subject) -> Oracle:
    return next(oracle(subject) for oracle in ORACLES if oracle.serves(subject))
