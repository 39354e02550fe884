"""Responsiveness scores: how often a change of one column alone reaches the target."""

import numpy as np

from ils._utils.chunks import chunks
from ils.counterfactuals.candidates import Batch, Candidates
from ils.counterfactuals.problem import Problem

MOST_VALUES = 256


def responsiveness(problem: Problem, blocked: np.ndarray) -> np.ndarray:
    """(queries, columns): the share of hits among the other values that the rules allow a cell."""
    moves, shares = problem.actions.moves(MOST_VALUES), np.zeros(problem.original.shape)
    must_change = problem.changed(problem.starts(problem.row)) | blocked
    for part in chunks(len(problem), len(moves)):
        rows = Candidates(problem.row[part], problem.original[part])
        values, allowed = problem.options(rows, moves)
        # A row that breaks a range in one column gets no answer from another alone.
        allowed &= must_change[part].sum(axis=1, keepdims=True) == must_change[part][:, moves.column]
        parent, move = np.nonzero(allowed)
        changes = parent, moves.column[move], values[parent, move]
        keeps = problem.relations.apply(Batch(rows.query, rows.codes, *changes))[1] == 0
        parent, column, value = (array[keeps] for array in changes)
        tried, hit = np.zeros((2, *rows.codes.shape))
        np.add.at(tried, (parent, column), 1)
        np.add.at(hit, (parent, column), problem.hits(rows, parent, column, value))
        shares[part] = hit / np.maximum(tried, 1)
    return shares
