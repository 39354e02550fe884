"""Beam search on the model's score. On a wide table, the latent space says which moves to try."""

import numpy as np

from ils.chunks import chunks
from ils.counterfactuals.probes import rank_within
from ils.counterfactuals.puzzle import Drafts, Puzzle
from ils.counterfactuals.rules import Moves

_BEAM = 3
_NARROW = 128
_GUIDED = 24
_REMEMBERED = 64
_MAX_STEPS = 256
_FULL_STEPS = (0, 2)


class Climber:
    def __init__(self, puzzle: Puzzle, moves: Moves) -> None:
        self._puzzle, self._moves = puzzle, moves
        # The space only approximates a foreign model, so a task's best draft scores every move on some
        # steps, and the task remembers those that helped.
        self._remembers = len(moves) > _NARROW and not puzzle.judge.follows_space
        self._remembered = np.zeros((len(puzzle), _REMEMBERED if self._remembers else 0), dtype=np.intp)

    def climb(self, task: np.ndarray) -> Drafts:
        """Hits for the tasks whose score can be raised, one move at a time, until the target is reached."""
        puzzle = self._puzzle
        beam, found = puzzle.starts(task), puzzle.starts(task[:0])
        record = np.full(len(puzzle), -np.inf)
        for step in range(_MAX_STEPS):
            if not len(beam) or not len(self._moves):
                break
            leads = (np.diff(beam.task, prepend=-1) != 0) & (self._remembers and step in _FULL_STEPS)
            (led, first), (rest, second) = self._extend(beam[leads], True), self._extend(beam[~leads], False)
            beam, scores = led + rest, np.append(first, second)
            hits = puzzle.hits(beam)
            found += beam[hits]
            alive = (scores > record[beam.task]) & ~np.isin(beam.task, beam.task[hits])
            np.maximum.at(record, beam.task, scores)
            beam, scores = beam[alive], scores[alive]
            # Equal scores mostly mean the same changes in another order.
            twins = np.unique(np.column_stack([beam.task, scores]), axis=0, return_inverse=True)[1]
            repeated = rank_within(twins, puzzle.prices(beam)) > 0
            rank = rank_within(beam.task, repeated, -scores)
            order = np.lexsort((rank, beam.task))
            beam = beam[order[(~repeated & (rank < _BEAM))[order]]]
        return found

    def finish(self, drafts: Drafts) -> Drafts:
        """For each task, a hit that is one promising move from one of `drafts`, if there is any."""
        found = drafts[:0]
        for part in chunks(len(drafts), len(self._moves)):
            tried, parent, place = self._proposals(drafts[part], everything=False)
            move = tried[parent, place]
            changes = parent, self._moves.column[move], self._moves.value[move]
            hits = np.flatnonzero(self._puzzle.hits(drafts[part], *changes))
            found += drafts[part].changed(*(array[hits] for array in changes))
        return self._puzzle.best(found)

    def _extend(self, beam: Drafts, everything: bool) -> tuple[Drafts, np.ndarray]:
        """The best moves of each draft, in distinct columns, and their scores."""
        moves, children, their_scores = self._moves, beam[:0], [np.zeros(0)]
        for part in chunks(len(beam), len(moves)):
            drafts = beam[part]
            tried, parent, place = self._proposals(drafts, everything)
            move, scores = tried[parent, place], np.full(tried.shape, -np.inf)
            scores[parent, place] = self._puzzle.scores(drafts, parent, moves.column[move], moves.value[move])
            if everything:
                self._remembered[drafts.task] = _top(_promote_column_leaders(scores, moves), _REMEMBERED)
            each = np.arange(len(drafts))
            for _ in range(_BEAM):
                place = scores.argmax(axis=1)
                move, best = tried[each, place], scores[each, place]
                real = best > -np.inf
                children += drafts.changed(each[real], moves.column[move[real]], moves.value[move[real]])
                their_scores.append(best[real])
                scores[moves.column[tried] == moves.column[move, None]] = -np.inf
        return children, np.concatenate(their_scores)

    def _proposals(self, drafts: Drafts, everything: bool) -> tuple[np.ndarray, ...]:
        """A table of moves with a line a draft, and the lines and places in it that are allowed."""
        puzzle, moves = self._puzzle, self._moves
        allowed = puzzle.may_try(drafts, moves.column, moves.value)
        if everything or len(moves) <= _NARROW:
            return np.broadcast_to(np.arange(len(moves)), allowed.shape), *np.nonzero(allowed)
        terrain = puzzle.terrain()
        latent, wanted = terrain.geometry.place(drafts.codes), puzzle.wanted[puzzle.row[drafts.task]]
        directions = terrain.landscape.directions(latent, wanted, puzzle.judge.voters)
        gains = np.where(allowed, terrain.geometry.gains(drafts.codes, directions, moves), -np.inf)
        tried = np.hstack([_top(gains.astype(np.float32), _GUIDED), self._remembered[drafts.task]])
        return tried, *np.nonzero(np.take_along_axis(allowed, tried, axis=1))


def _promote_column_leaders(scores: np.ndarray, moves: Moves) -> np.ndarray:
    """Scores under which each column's best move outranks every move that is not one."""
    starts = np.flatnonzero(np.diff(moves.column, prepend=-1))
    bests = np.repeat(np.maximum.reduceat(scores, starts, axis=1), np.diff(starts, append=len(moves)), axis=1)
    leads = scores == bests
    leads[:, 1:] &= ~leads[:, :-1] | (np.diff(moves.column) != 0)
    return scores + 1e6 * leads


def _top(values: np.ndarray, count: int) -> np.ndarray:
    return np.sort(np.argpartition(-values, count, axis=1)[:, :count], axis=1)
