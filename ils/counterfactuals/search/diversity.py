"""Several answers for a row. Each round searches again, and leaves out a column of each earlier answer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ils.counterfactuals.candidates import Candidates
from ils.counterfactuals.problem import Problem
from ils.counterfactuals.search.progress import Stage, run


def alternatives(problem: Problem, stages: Sequence[Stage], n: int) -> tuple[Candidates, np.ndarray]:
    """Up to `n` answers for each query, in the order in which they were found, and its proven floor."""
    progress = run(problem, stages)
    found = latest = progress.answers()
    query = np.arange(len(problem))
    for _ in range(n - 1):
        if not len(latest):
            break
        changed, query, problem = problem.changed(latest), query[latest.query], problem[latest.query]
        # Where the sparsest that is left has two columns, no single change remains.
        least = np.minimum(changed.sum(axis=1), 2 if problem.objective == "fewest" else 1)
        problem = replace(problem, taken=np.hstack([problem.taken, changed[:, None]]), least=least)
        latest = run(problem, stages).answers()
        found += Candidates(query[latest.query], latest.codes)
    return found, progress.floor
