"""Beam search on the model's score. On a wide table, the latent space says which moves to try."""

import numpy as np

from ils._utils.arrays import rank_within
from ils._utils.chunks import chunks
from ils.counterfactuals.candidates import Candidates, Moves
from ils.counterfactuals.search import grids
from ils.counterfactuals.search.progress import Progress
from ils.counterfactuals.search.sparsify import sparsify, undoable

WIDTH = 3
_NARROW = 128
_GUIDED = 24
_REMEMBERED = 64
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
    problem, least = progress.problem, np.maximum(2, progress.forced)
    current = problem.best(progress.found)
    for _ in range(_MOST_EXCHANGES):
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
        actions, is_coarse = problem.actions, problem.oracle.follows_space
        self._moves = moves = actions.moves(grids.COARSE) if is_coarse else grids.single_grid(actions)
        # The space only approximates a foreign model, so a query's best candidate scores every move on some
        # steps, and the query remembers those that helped.
        self._remembers = len(moves) > _NARROW and not problem.oracle.follows_space
        if progress.promising is None:
            progress.promising = np.zeros((len(problem), _REMEMBERED * self._remembers), dtype=np.intp)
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
        return found + self._march(Candidates(left, furthest[left])) if len(self._moves) > _NARROW else found

    def _march(self, candidates: Candidates) -> Candidates:
        """Follow the space whatever the score, in strides that grow with the changes made so far."""
        problem, moves, found = self._problem, self._moves, candidates[:0]
        for _ in range(_MAX_STRIDES):
            moved = np.zeros(len(candidates), dtype=bool)
            for part in chunks(len(candidates), len(moves)):
                gains = self._gains(
                    candidates[part], problem.may_try(candidates[part], moves.column, moves.value)
                )
                stride = 1 + problem.counts(candidates[part]) // 4
                line, move = np.nonzero(_column_leaders(gains, moves) & (gains > 0))
                taken = rank_within(line, -gains[line, move]) < stride[line]
                line, move = part.start + line[taken], move[taken]
                candidates.codes[line, moves.column[move]], moved[line] = moves.value[move], True
            candidates = candidates[moved]
            hits = problem.hits(candidates)
            found, candidates = found + candidates[hits], candidates[~hits]
        return found

    def finish(self, candidates: Candidates) -> Candidates:
        """For each query, a hit that is one promising move from one of `candidates`, if there is any."""
        found = candidates[:0]
        for part in chunks(len(candidates), len(self._moves)):
            tried, parent, place = self._proposals(candidates[part], everything=False)
            move = tried[parent, place]
            changes = parent, self._moves.column[move], self._moves.value[move]
            hits = np.flatnonzero(self._problem.hits(candidates[part], *changes))
            found += candidates[part].changed(*(array[hits] for array in changes))
        return self._problem.best(found)

    def _extend(self, beam: Candidates, everything: bool) -> tuple[Candidates, np.ndarray]:
        """The best moves of each candidate, in distinct columns, and their scores."""
        moves, children, their_scores = self._moves, beam[:0], [np.zeros(0)]
        for part in chunks(len(beam), len(moves)):
            candidates = beam[part]
            tried, parent, place = self._proposals(candidates, everything)
            move, scores = tried[parent, place], np.full(tried.shape, -np.inf)
            scores[parent, place] = self._problem.scores(
                candidates, parent, moves.column[move], moves.value[move]
            )
            if everything:
                self._remembered[candidates.query] = _top(
                    scores + 1e6 * _column_leaders(scores, moves), _REMEMBERED
                )
            each = np.arange(len(candidates))
            for _ in range(WIDTH):
                place = scores.argmax(axis=1)
                move, best = tried[each, place], scores[each, place]
                real = best > -np.inf
                children += candidates.changed(each[real], moves.column[move[real]], moves.value[move[real]])
                their_scores.append(best[real])
                scores[moves.column[tried] == moves.column[move, None]] = -np.inf
        return children, np.concatenate(their_scores)

    def _proposals(self, candidates: Candidates, everything: bool) -> tuple[np.ndarray, ...]:
        """A table of moves with a line a candidate, and the lines and places in it that are allowed."""
        moves = self._moves
        allowed = self._problem.may_try(candidates, moves.column, moves.value)
        if everything or len(moves) <= _NARROW:
            return np.broadcast_to(np.arange(len(moves)), allowed.shape), *np.nonzero(allowed)
        tried = np.hstack(
            [_top(self._gains(candidates, allowed), _GUIDED), self._remembered[candidates.query]]
        )
        return tried, *np.nonzero(np.take_along_axis(allowed, tried, axis=1))

    def _gains(self, candidates: Candidates, allowed: np.ndarray) -> np.ndarray:
        """How far each allowed move goes toward the nearest rows of the target."""
        problem, guide, moves = self._problem, self._problem.guide, self._moves
        latent, wanted = guide.projection.place(candidates.codes), problem.wanted(candidates.query)
        directions = guide.regions.directions(latent, wanted, problem.oracle.voters)
        gains = guide.projection.gains(candidates.codes, directions, moves.column, moves.value)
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
