"""The sparse search: the fewest changed columns, then the lowest price."""

from dataclasses import replace

import numpy as np

from ils.counterfactuals.search import beam, exhaustive, margin, prototypes, scan, sparsify
from ils.counterfactuals.search.progress import Progress, Stage, run
from ils.counterfactuals.search.trees import trees_before
from ils.counterfactuals.target import RangeTarget

QUICK_STAGES: tuple[Stage, ...] = (
    trees_before(
        scan.scan_singles,
        beam.beam_search,
        prototypes.copy_prototypes,
        sparsify.polish,
    ),
)


def enter_range(progress: Progress) -> None:
    """A grid may step over a narrow range of predictions, but not over all that is past its near end."""
    problem, target = progress.problem, progress.problem.target
    if isinstance(target, RangeTarget) and np.isfinite(target.high - target.low).any():
        query = np.flatnonzero(np.isfinite(target.high - target.low)[problem.row])
        found = run(replace(problem[query], target=target.near_side()), QUICK_STAGES).found
        found = replace(found, query=query[found.query])
        progress.found += found[problem.hits(found)]


# These serve any model. A tree ensemble gets them only for what its own search leaves open.
GENERAL_STAGES: tuple[Stage, ...] = (
    enter_range,
    scan.scan_singles,
    beam.beam_search,
    prototypes.copy_prototypes,
    beam.exchange,
    scan.scan_pairs,
    sparsify.polish,
    exhaustive.branch_and_bound,
)
STAGES: tuple[Stage, ...] = (trees_before(*GENERAL_STAGES), margin.add_margin)
