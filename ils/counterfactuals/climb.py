"""Beam search on the model's score. On a wide table, the latent space says which moves to try."""

import numpy as np

from ils._utils.chunks import chunks
from ils.counterfactuals.probes import rank_within
from ils.counterfactuals.puzzle import Drafts, Puzzle
from ils.counterfactuals.rules import Moves

_BEAM = 3
_NARROW = 128
_GUIDED = 24
_REMEMBERED = 64
_MAX_STEPS = 40
_MAX_STRIDES = 32
_FULL_STEPS = (0, 2)


class Climber:
    def __init__(self, puzzle: Puzzle, moves: Moves) -> None:
        self._puzzle, self._moves = puzzle, moves
        # The space only approximates a foreign model, so a task's best draft scores every move on some
        # steps, and the task remembers those that helped.
        self._remembers = len(moves) > _NARROW and not puzzle.judge.follows_space
        self._remembered = np.zeros((len(puzzle), _REMEMBERED if self._remembers else 0), dtype=np.intp)

    def climb(self, task: np.ndarray) -> Drafts:
        """Raise each task's score one move at a time until it hits. One that stalls or is slow marches on."""
        puzzle = self._puzzle
        beam, found = puzzle.starts(task), puzzle.starts(task[:0])
        record, furthest = np.full(len(puzzle), -np.inf), puzzle.start.copy()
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
            going, leader = np.unique(beam.task, return_index=True)
            furthest[going] = beam.codes[leader]
        left = np.setdiff1d(task, found.task)
        return found + self._march(Drafts(left, furthest[left])) if len(self._moves) > _NARROW else found

    def _march(self, drafts: Drafts) -> Drafts:
        """Follow the space whatever the score, in strides that grow with the changes made so far."""
        puzzle, moves, found = self._puzzle, self._moves, drafts[:0]
        for _ in range(_MAX_STRIDES):
            moved = np.zeros(len(drafts), dtype=bool)
            for part in chunks(len(drafts), len(moves)):
                gains = self._gains(drafts[part], puzzle.may_try(drafts[part], moves.column, moves.value))
                stride = 1 + puzzle.counts(drafts[part]) // 4
                line, move = np.nonzero(_column_leaders(gains, moves) & (gains > 0))
                taken = rank_within(line, -gains[line, move]) < stride[line]
                line, move = part.start + line[taken], move[taken]
                drafts.codes[line, moves.column[move]], moved[line] = moves.value[move], True
            drafts = drafts[moved]
            hits = puzzle.hits(drafts)
            found, drafts = found + drafts[hits], drafts[~hits]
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
                self._remembered[drafts.task] = _top(
                    scores + 1e6 * _column_leaders(scores, moves), _REMEMBERED
                )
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
        moves = self._moves
        allowed = self._puzzle.may_try(drafts, moves.column, moves.value)
        if everything or len(moves) <= _NARROW:
            return np.broadcast_to(np.arange(len(moves)), allowed.shape), *np.nonzero(allowed)
        tried = np.hstack([_top(self._gains(drafts, allowed), _GUIDED), self._remembered[drafts.task]])
        return tried, *np.nonzero(np.take_along_axis(allowed, tried, axis=1))

    def _gains(self, drafts: Drafts, allowed: np.ndarray) -> np.ndarray:
        """How far each allowed move goes toward the nearest rows of the target."""
        puzzle, terrain = self._puzzle, self._puzzle.terrain()
        latent, wanted = terrain.geometry.place(drafts.codes), puzzle.wanted[puzzle.row[drafts.task]]
        directions = terrain.landscape.directions(latent, wanted, puzzle.judge.voters)
        gains = terrain.geometry.gains(drafts.codes, directions, self._moves)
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
