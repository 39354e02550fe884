"""Several answers for a row, each with its own set of columns.

Freezing one column of an answer actions that answer out. Each round does so for the answer that was taken
last, and takes the best of all that this has turned up (Lawler's method for the k best solutions).
"""

from collections.abc import Callable
from dataclasses import replace
from heapq import heappop, heappush

import numpy as np

from ils._utils.arrays import differs
from ils.counterfactuals.candidates import Candidates
from ils.counterfactuals.problem import Problem

_BRANCHES = 4
_ROUNDS_AN_ANSWER = 3


def alternatives(problem: Problem, search: Callable[[Problem], Candidates], n: int) -> Candidates:
    """Up to `n` answers for each query, in the order in which they were taken."""
    found = search(problem)
    found = found[problem.counts(found) <= problem.max_changes]
    if n == 1:
        return found
    latest = [
        (query, codes, problem.free[query]) for query, codes in zip(found.query, found.codes, strict=True)
    ]
    taken = {query: [differs(codes, problem.original[query])] for query, codes, _ in latest}
    waiting: dict[int, list[tuple[int, float, bytes, np.ndarray]]] = {query: [] for query in taken}
    tried: set[tuple[int, bytes]] = set()
    for _ in range(_ROUNDS_AN_ANSWER * n):
        branches = []
        for query, codes, free in latest:
            start, original = problem.start[query], problem.original[query]
            for column in np.flatnonzero(differs(codes, start) & ~differs(start, original))[:_BRANCHES]:
                fewer = free & (np.arange(len(free)) != column)
                if (query, fewer.tobytes()) not in tried:
                    tried.add((query, fewer.tobytes()))
                    branches.append((query, fewer))
        if branches:
            owner, free = map(np.array, zip(*branches, strict=True))
            part = replace(problem[owner], free=free)
            solved = search(part)
            keys = zip(part.counts(solved), part.prices(solved), solved.query, solved.codes, strict=True)
            for count, price, branch, codes in keys:
                if count <= problem.max_changes:
                    heappush(waiting[owner[branch]], (count, price, free[branch].tobytes(), codes))

        latest, new = [], []
        for query, queue in waiting.items():
            if queue and len(taken[query]) < n:
                _, _, mask, codes = heappop(queue)
                changed = differs(codes, problem.original[query])
                # An earlier answer's columns and more would be no alternative.
                if not any((changed >= earlier).all() for earlier in taken[query]):
                    taken[query].append(changed)
                    new.append((query, codes))
                if len(taken[query]) < n:
                    latest.append((query, codes, np.frombuffer(mask, dtype=bool)))
        if new:
            found += Candidates(*map(np.array, zip(*new, strict=True)))
        if not latest:
            break
    return found
