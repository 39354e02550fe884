"""Oracles: the ways in which a search asks a model about candidates."""

from ils.counterfactuals.oracles.base import Oracle, Subject
from ils.counterfactuals.oracles.ensemble import EnsembleOracle
from ils.counterfactuals.oracles.general import GeneralOracle
from ils.counterfactuals.oracles.latent import LatentOracle, NeighbourOracle
from ils.counterfactuals.oracles.trees import TreeOracle

# The first that serves a model is used.
ORACLES: tuple[type[Oracle], ...] = (NeighbourOracle, LatentOracle, TreeOracle, GeneralOracle)


def choose_oracle(subjects: list[Subject]) -> Oracle:
    """The oracle of one model, or of several that must all agree."""
    members = [next(filter(None, (oracle.serving(subject) for oracle in ORACLES))) for subject in subjects]
    return members[0] if len(members) == 1 else EnsembleOracle(members)
