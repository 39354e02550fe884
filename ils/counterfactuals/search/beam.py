"""Beam search on the model's score. On a wide table, the latent space says which moves to try."""

import numpy as np

from ils._utils.arrays import rank_within
from ils._utils.chunks import chunks
from ils.counterfactuals.candidates import Candidates, Moves
from ils.counterfactuals.search import grids
from ils.counterfactuals.search.progress import Progress
from ils.counterfactuals.search.sparsify import sparsify, undoable

WIDTH = 3
_FEW_MOVES = 128
_NARROW = 64  # with this many columns or fewer, a query remembers a move for each, and needs no guide
_GUIDED = 24
_MAX_STEPS = 40
_MAX_STRIDES = 32
_FULL_STEPS = (0, 2)
_WEAKEST = 4
_MOST_EXCHANGES = 8


def beam_search(progress: Progress) -> None:
    problem = progress.problem
    if problem.max_changes > 1 and len(query := progress.needing_more_than(1)):
        progress.found += sparsify(problem, Beam(progress).run(query))


def exchange(progress: Progress) -> None:
    """Swap two of a hit's weakest changes for one other, again and again."""
    problem, least = progress.problem, np.maximum(2, progress.least)
    current = problem.best(progress.found)
    for _ in range(_MOST_EXCHANGES if problem.is_first else 0):
        if not len(current := current[problem.counts(current) > least[current.query]]):
            break
        parent, column, value = undoable(problem, current)
        rank = rank_within(parent, -problem.scores(current, parent, column, value))
        weakest = np.full((len(current), _WEAKEST), -1)
        weakest[parent[rank < _WEAKEST], rank[rank < _WEAKEST]] = np.flatnonzero(rank < _WEAKEST)
        first, second = (weakest[:, side].ravel() for side in np.triu_indices(_WEAKEST, 1))
        first, second = first[second >= 0], second[second >= 0]
        shorter = current.changed(parent[first], column[first], value[first])
        shorter.codes[np.arange(len(second)), column[second]] = value[second]
        current = sparsify(problem, Beam(progress).finish(shorter))
        progress.found += current


class Beam:
    def __init__(self, progress: Progress) -> None:
        self._problem = problem = progress.problem
        actions, follows_space = problem.actions, problem.oracle.follows_space
        is_fine = problem.is_first and not follows_space
        self._moves = grids.single_grid(actions) if is_fine else actions.moves(grids.COARSE)
        has_many = len(self._moves) > _FEW_MOVES
        self._is_guided = has_many and (follows_space or actions.movable.sum() > _NARROW)
        # A foreign model is too dear to ask about every move at every step. So a query's best candidate
        # scores them all on some steps, and the query remembers those that helped.
        self._remembers = has_many and not follows_space
        if progress.promising is None:
            progress.promising = np.zeros((len(problem), _NARROW * self._remembers), dtype=np.intp)
        self._remembered = progress.promising

    def run(self, query: np.ndarray) -> Candidates:
        """Raise each query's score one move at a time until it hits. One that stalls marches on."""
        problem = self._problem
        beam, found = problem.starts(query), problem.starts(query[:0])
        record, furthest = np.full(len(problem), -np.inf), problem.start.copy()
        for step in range(_MAX_STEPS):
            if not len(beam) or not len(self._moves):
                break
            leads = (np.diff(beam.query, prepend=-1) != 0) & (self._remembers and step in _FULL_STEPS)
            (led, first), (rest, second) = self._extend(beam[leads], True), self._extend(beam[~leads], False)
            beam, scores = led + rest, np.append(first, second)
            hits = problem.hits(beam)
            found += beam[hits]
            alive = (scores > record[beam.query]) & ~np.isin(beam.query, beam.query[hits])
            np.maximum.at(record, beam.query, scores)
            beam, scores = beam[alive], scores[alive]
            # Equal scores mostly mean the same changes in another order.
            twins = np.unique(np.column_stack([beam.query, scores]), axis=0, return_inverse=True)[1]
            repeated = rank_within(twins, problem.prices(beam)) > 0
            rank = rank_within(beam.query, repeated, -scores)
            order = np.lexsort((rank, beam.query))
            beam = beam[order[(~repeated & (rank < WIDTH))[order]]]
            going, leader = np.unique(beam.query, return_index=True)
            furthest[going] = beam.codes[leader]
        left = np.setdiff1d(query, found.query)
        return found + self._march(Candidates(left, furthest[left])) if self._is_guided else found

    def finish(self, candidates: Candidates) -> Candidates:
        """For each query, a hit that is one promising move from one of `candidates`, if there is any."""
        found = candidates[:0]
        for part in chunks(len(candidates), len(self._moves)):
            columns, values, allowed = self._proposals(candidates[part], everything=False)
            changes = np.nonzero(allowed)[0], columns[allowed], values[allowed]
            hits = self._problem.hits(candidates[part], *changes)
            found += candidates[part].changed(*(array[hits] for array in changes))
        return self._problem.best(found)

    def _march(self, candidates: Candidates) -> Candidates:
        """Follow the space whatever the score, in strides that grow with the changes made so far."""
        problem, moves, found = self._problem, self._moves, candidates[:0]
        for _ in range(_MAX_STRIDES):
            moved = np.zeros(len(candidates), dtype=bool)
            for part in chunks(len(candidates), len(moves)):
                values, allowed = problem.options(candidates[part], moves)
                gains = self._gains(candidates[part], values, allowed)
                stride = 1 + problem.counts(candidates[part]) // 4
                line, move = np.nonzero(_column_leaders(gains, moves) & (gains > 0))
                taken = rank_within(line, -gains[line, move]) < stride[line]
                line, move = line[taken], move[taken]
                candidates.codes[part.start + line, moves.column[move]] = values[line, move]
                moved[part.start + line] = True
            candidates = candidates[moved]
            hits = problem.hits(candidates)
            found, candidates = found + candidates[hits], candidates[~hits]
        return found

    def _extend(self, beam: Candidates, everything: bool) -> tuple[Candidates, np.ndarray]:
        """The best moves of each candidate, in distinct columns, and their scores."""
        children, their_scores = beam[:0], [np.zeros(0)]
        for part in chunks(len(beam), len(self._moves)):
            candidates = beam[part]
            columns, values, allowed = self._proposals(candidates, everything)
            scores = np.full(allowed.shape, -np.inf)
            scores[allowed] = self._problem.scores(
                candidates, np.nonzero(allowed)[0], columns[allowed], values[allowed]
            )
            if everything:
                merits = scores + 1e6 * _column_leaders(scores, self._moves)
                self._remembered[candidates.query] = _top(merits, self._remembered.shape[1])
            each = np.arange(len(candidates))
            for _ in range(WIDTH):
                place = scores.argmax(axis=1)
                column, best = columns[each, place], scores[each, place]
                real = best > -np.inf
                children += candidates.changed(each[real], column[real], values[each, place][real])
                their_scores.append(best[real])
                scores[columns == column[:, None]] = -np.inf
        return children, np.concatenate(their_scores)

    def _proposals(self, candidates: Candidates, everything: bool) -> list[np.ndarray]:
        """With a line a candidate: the columns and values of the moves to try, and which are allowed."""
        values, allowed = self._problem.options(candidates, self._moves)
        tables = [np.broadcast_to(self._moves.column, allowed.shape), values, allowed]
        if everything or len(self._moves) <= _FEW_MOVES:
            return tables
        if self._is_guided:
            fresh = _top(self._gains(candidates, values, allowed), _GUIDED)
        else:  # the two ends of each column
            ends = np.diff(self._moves.column, prepend=-1) | np.diff(self._moves.column, append=-1)
            fresh = np.tile(np.flatnonzero(ends), (len(candidates), 1))
        tried = np.hstack([fresh, self._remembered[candidates.query]])
        return [np.take_along_axis(table, tried, axis=1) for table in tables]

    def _gains(self, candidates: Candidates, values: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """How far each allowed move goes toward the nearest rows of the target."""
        problem, guide, moves = self._problem, self._problem.guide, self._moves
        latent, wanted = guide.projection.place(candidates.codes), problem.wanted(candidates.query)
        directions = guide.regions.directions(latent, wanted, problem.oracle.voters)
        values = values if moves.is_relative else moves.value
        gains = guide.projection.gains(candidates.codes, directions, moves.column, values)
        return np.where(allowed, gains.astype(np.float32), -np.inf)


def _column_leaders(scores: np.ndarray, moves: Moves) -> np.ndarray:
    """True for each column's best move; among equals in a run, for the first."""
    starts = np.flatnonzero(np.diff(moves.column, prepend=-1))
    bests = np.repeat(np.maximum.reduceat(scores, starts, axis=1), np.diff(starts, append=len(moves)), axis=1)
    leads = scores == bests
    leads[:, 1:] &= ~leads[:, :-1] | (np.diff(moves.column) != 0)
    return leads


def _top(values: np.ndarray, count: int) -> np.ndarray:
    return np.sort(np.argpartition(-values, count, axis=1)[:, :count], axis=1)
