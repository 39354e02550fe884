"""The sparse search: the fewest changed columns, then the lowest price."""

from ils.counterfactuals.candidates import Candidates
from ils.counterfactuals.problem import Problem
from ils.counterfactuals.search import beam, prototypes, scan, sparsify
from ils.counterfactuals.search.progress import Progress, Stage

STAGES: tuple[Stage, ...] = (
    scan.scan_singles,
    beam.beam_search,
    prototypes.copy_prototypes,
    beam.exchange,
    scan.scan_pairs,
    sparsify.polish,
)


def search(problem: Problem) -> Candidates:
    """At most one answer for each query."""
    progress = Progress(problem)
    for stage in STAGES:
        stage(progress)
    return problem.best(progress.found)
