"""Several answers for a row, each with its own set of columns.

Freezing one column of an answer rules that answer out. Each round does so for the answer that was taken
last, and takes the best of all that this has turned up (Lawler's method for the k best solutions).
"""

from collections.abc import Callable
from dataclasses import replace
from heapq import heappop, heappush

import numpy as np

from ils.counterfactuals.probes import differs
from ils.counterfactuals.puzzle import Drafts, Puzzle

_BRANCHES = 4
_ROUNDS_AN_ANSWER = 3


def alternatives(puzzle: Puzzle, search: Callable[[Puzzle], Drafts], n: int) -> Drafts:
    """Up to `n` answers for each task, in the order in which they were taken."""
    found = search(puzzle)
    found = found[puzzle.counts(found) <= puzzle.max_changes]
    if n == 1:
        return found
    latest = [(task, codes, puzzle.free[task]) for task, codes in zip(found.task, found.codes, strict=True)]
    taken = {task: [differs(codes, puzzle.original[task])] for task, codes, _ in latest}
    waiting: dict[int, list[tuple[int, float, bytes, np.ndarray]]] = {task: [] for task in taken}
    tried: set[tuple[int, bytes]] = set()
    for _ in range(_ROUNDS_AN_ANSWER * n):
        branches = []
        for task, codes, free in latest:
            start, original = puzzle.start[task], puzzle.original[task]
            for column in np.flatnonzero(differs(codes, start) & ~differs(start, original))[:_BRANCHES]:
                fewer = free & (np.arange(len(free)) != column)
                if (task, fewer.tobytes()) not in tried:
                    tried.add((task, fewer.tobytes()))
                    branches.append((task, fewer))
        if branches:
            owner, free = map(np.array, zip(*branches, strict=True))
            part = replace(puzzle[owner], free=free)
            solved = search(part)
            keys = zip(part.counts(solved), part.prices(solved), solved.task, solved.codes, strict=True)
            for count, price, branch, codes in keys:
                if count <= puzzle.max_changes:
                    heappush(waiting[owner[branch]], (count, price, free[branch].tobytes(), codes))

        latest, new = [], []
        for task, queue in waiting.items():
            if queue and len(taken[task]) < n:
                _, _, mask, codes = heappop(queue)
                changed = differs(codes, puzzle.original[task])
                # An earlier answer's columns and more would be no alternative.
                if not any((changed >= earlier).all() for earlier in taken[task]):
                    taken[task].append(changed)
                    new.append((task, codes))
                if len(taken[task]) < n:
                    latest.append((task, codes, np.frombuffer(mask, dtype=bool)))
        if new:
            found += Drafts(*map(np.array, zip(*new, strict=True)))
        if not latest:
            break
    return found
