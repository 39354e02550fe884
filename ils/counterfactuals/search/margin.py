"""Gives a robust answer room to spare, in no more columns.

An answer that only just convinces some refits lies where their noise happens to agree, and often fails on
the next refit. More refits would mend that at the price of more columns; a longer move mends it without.
"""

from dataclasses import replace

import numpy as np

from ils._utils.arrays import rank_within
from ils._utils.chunks import chunks
from ils.counterfactuals.candidates import Candidates
from ils.counterfactuals.oracles.ensemble import CautiousOracle, EnsembleOracle
from ils.counterfactuals.problem import Problem
from ils.counterfactuals.search import grids
from ils.counterfactuals.search.progress import Progress
from ils.counterfactuals.search.sparsify import shrink, sparsify

LEAST_MODELS = 6  # fewer say too little about their spread
_PASSES = 2


def add_margin(progress: Progress) -> None:
    problem = progress.problem
    if not isinstance(problem.oracle, EnsembleOracle) or len(problem.oracle.members) < LEAST_MODELS:
        return
    cautious, moves = (
        replace(problem, oracle=CautiousOracle(problem.oracle.members)),
        grids.single_grid(problem.actions),
    )
    lacking, safe = progress.answers(), progress.found[:0]
    for done in range(_PASSES + 1):
        is_safe = cautious.hits(lacking)
        safe, lacking = safe + lacking[is_safe], lacking[~is_safe]
        if done < _PASSES:
            for part in chunks(len(lacking), len(moves)):
                lacking.codes[part] = _safest(problem, cautious, lacking[part]).codes
    progress.found = sparsify(problem, shrink(cautious, safe) + lacking)


def _safest(problem: Problem, cautious: Problem, answers: Candidates) -> Candidates:
    """Of each answer and its variants in one cell, the cheapest that is safe, or else the safest."""
    moves, changed = grids.single_grid(problem.actions), problem.changed(answers)
    # A lone change may move to another column, unless a range forces it.
    is_lone = (changed.sum(axis=1) == 1) & (problem.counts(problem.starts(answers.query)) == 0)
    seeds = Candidates(answers.query, np.where(is_lone[:, None], problem.start[answers.query], answers.codes))
    values, allowed = problem.options(seeds, moves)
    parent, move = np.nonzero(allowed & (changed | is_lone[:, None])[:, moves.column])
    changes = parent, moves.column[move], values[parent, move]
    hits = problem.hits(seeds, *changes)
    variants = answers + seeds.changed(*(array[hits] for array in changes))
    shortfall = np.maximum(-cautious.scores(variants), 0)
    best = variants[rank_within(variants.query, shortfall, problem.prices(variants)) == 0]
    return best[np.argsort(best.query)[np.argsort(np.argsort(answers.query))]]
