"""The search of tree ensembles. Their thresholds are the exact grid, so what it rules out is proven."""

from collections.abc import Sequence
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from ils._utils.arrays import differs
from ils._utils.chunks import chunks
from ils.counterfactuals.action_set import ActionSet
from ils.counterfactuals.candidates import Candidates
from ils.counterfactuals.oracles import EnsembleOracle, TreeOracle
from ils.counterfactuals.problem import Problem
from ils.counterfactuals.search import exhaustive, grids
from ils.counterfactuals.search.progress import Progress, Stage
from ils.counterfactuals.target import RangeTarget, Target
lazy from ils._trees import goals
lazy from ils._trees.ensemble import Link
lazy from ils._trees.forest import Forest
lazy from ils._trees.moves import Offers
lazy from ils._trees.search import solve
lazy from ils._trees.walks import plain

_NARROW = 40
# The looks that one query may spend on pairs: for a first answer with few columns to change, and otherwise.
_NARROW_LOOKS, _WIDE_LOOKS = 4096, 128
_MOST_DIGITS = 18
_CERTAIN = 37.5  # the logit at which a probability rounds to 1

_last_ends: WeakKeyDictionary[ActionSet, tuple[Forest, np.ndarray]] = WeakKeyDictionary()


def trees_before(*stages: Stage) -> Stage:
    """The search of trees, where it applies, and `stages` for the queries that it does not settle."""
    return partial(_run, stages)


def _run(stages: Sequence[Stage], progress: Progress) -> None:
    problem = progress.problem
    if problem.relations or (members := _members(problem)) is None:
        for stage in stages:
            stage(progress)
        return
    is_narrow = problem.is_first and problem.actions.movable.sum() <= _NARROW
    codes, counts, floors = _search(problem, members, _NARROW_LOOKS if is_narrow else _WIDE_LOOKS)
    hit = np.flatnonzero(np.isfinite(counts))
    progress.found += Candidates(hit, codes[hit])
    progress.floor = floors = np.maximum(progress.floor, floors)

    # Prototypes may reach the target where the beam stalled, and a grid may scan pairs that were too many.
    may_shrink = problem.is_first & (floors <= problem.max_changes)
    is_open, lacks_pairs = may_shrink & np.isinf(counts), may_shrink & (floors == 2) & (counts > 2)
    if lacks_pairs.any() and grids.pair_grid(problem.actions) is not None:
        is_open |= lacks_pairs
    # Trying everything finds the cheapest answer, and misses no alternative.
    query = np.flatnonzero(counts > (1 if problem.is_first else problem.max_changes))
    is_small = np.isin(progress.everyone, query[exhaustive.is_small(problem[query])] if len(query) else ())
    _hand_over(progress, np.flatnonzero(is_open & ~is_small), stages)
    _hand_over(progress, np.flatnonzero(is_small), [exhaustive.branch_and_bound])


def _hand_over(progress: Progress, query: np.ndarray, stages: Sequence[Stage]) -> None:
    if not len(query):
        return
    rest, is_theirs = Progress(progress.problem[query]), np.isin(progress.found.query, query)
    rest.found = Candidates(
        query.searchsorted(progress.found.query[is_theirs]), progress.found.codes[is_theirs]
    )
    rest.floor = progress.floor[query]
    for stage in stages:
        stage(rest)
    progress.found = progress.found[~is_theirs] + Candidates(query[rest.found.query], rest.found.codes)
    progress.floor[query] = rest.floor


def _members(problem: Problem) -> list[TreeOracle] | None:
    """The oracle of each model, read for every allowed value. None unless all are trees."""
    oracle, domains, members = problem.oracle, problem.actions.domains, []
    has_values = problem.actions.movable & (domains.low <= domains.high)
    low, high = (np.where(has_values, end, np.nan) for end in (domains.low, domains.high))
    for member in oracle.members if isinstance(oracle, EnsembleOracle) else [oracle]:
        if not isinstance(member, TreeOracle) or not (wider := member.reaching(low, high, domains.may_blank)):
            return None
        members.append(wider)
    return members


def _search(problem: Problem, members: list[TreeOracle], most_looks: int) -> list[np.ndarray]:
    forest, actions = members[0].trees.joined([member.trees for member in members[1:]]), problem.actions
    differs_by_row = bool((actions.rules.step > 0).any())
    results = []
    for part in chunks(len(problem), len(forest.tops) if differs_by_row else 1, 1 << 19):
        some = problem[part]
        offers = _offers(some, members, forest)
        goal = _goal(some.target, some.row, [member.trees.head.link for member in members], forest)
        codes, counts, floors = solve(forest, goal, offers, problem.max_changes, most_looks)
        is_moved = differs(codes, offers.start[:, : codes.shape[1]])
        results.append((np.where(is_moved, codes, some.start), counts, floors))
    return [np.concatenate(same) for same in zip(*results, strict=True)]


def _goal(target: Target, row: np.ndarray, links: list[Link], forest: Forest) -> goals.Goal:
    wanted, threshold, tests = target.wanted[row], target.threshold, []
    low, high = np.zeros((2, len(row), len(links)))
    for at, (link, width) in enumerate(zip(links, forest.members["width"].tolist(), strict=True)):
        if isinstance(target, RangeTarget):
            tests.append(goals.WITHIN)
            low[:, at], high[:, at] = link.score_of(target.low[row]), link.score_of(target.high[row])
        elif width == 1:
            tests.append(goals.BEYOND)
            if threshold is None:
                tiny = np.finfo(float).tiny
                first, second = (-tiny, 0.0) if link.tie_is_second else (0.0, tiny)
            else:
                second = min(float(link.score_of(np.array(threshold))), _CERTAIN)
                first = -second
            low[:, at], high[:, at] = np.where(wanted, [first, second], [-np.inf, np.inf]).T
        elif threshold is None:
            tests.append(goals.LARGEST)
        else:
            tests.append(goals.SOFTMAX if link.kind == "softmax" else goals.SHARE)
            low[:, at] = np.log(threshold) if link.kind == "softmax" else threshold
    noise = 4 * float(forest.members["noise"].max())
    return goals.Goal(np.array(tests), low, high, plain(wanted, bool), noise)


def _offers(problem: Problem, members: list[TreeOracle], forest: Forest) -> Offers:
    actions, own, width = problem.actions, problem.original, problem.original.shape[1]
    fixed = [member.own[problem.row, width:] for member in members[1:]]
    start = np.hstack([members[0].recoded(problem.row, problem.start), *fixed])
    low, high = (np.broadcast_to(end, own.shape) for end in actions.limits(actions.every, own))
    span = np.where(actions.is_ordered, actions.domains.span, np.nan)
    numbers = (
        *_remembered_ends(actions, forest, own),
        *(actions.rules.cost, span, [column.median for column in actions.rules.columns]),
        *(start, actions.anchor(actions.every, own), low, high),
    )
    flags = problem.free, differs(problem.start, own), problem.taken
    return Offers(*(plain(array, float) for array in numbers), *(plain(array, bool) for array in flags))


def _remembered_ends(actions: ActionSet, forest: Forest, rows: np.ndarray) -> np.ndarray:
    """Without steps, they are the same for every chunk of rows and every round of alternatives."""
    last = _last_ends.get(actions)
    if last is None or last[0] is not forest or (actions.rules.step > 0).any():
        _last_ends[actions] = last = forest, _allowed_ends(actions, forest, rows)
    return last[1]


def _allowed_ends(actions: ActionSet, forest: Forest, rows: np.ndarray) -> np.ndarray:
    """The least and the greatest allowed code of each bin. A step makes them differ from row to row."""
    starts = forest.starts[: rows.shape[1] + 1]
    column, tops = np.repeat(actions.every, np.diff(starts)), forest.tops[: starts[-1]]
    bottoms = np.nextafter(np.roll(tops, 1), np.inf)  # NaN for a column's first bin
    usable = actions.movable[column] & ~np.isnan(tops)
    is_stepped = (actions.rules.step > 0)[column]
    ends = np.full((2, len(rows) if is_stepped.any() else 1, len(tops)), np.inf)
    for bins, own in ((usable & ~is_stepped, None), (usable & is_stepped, rows)):
        if bins.any():
            own = np.full((1, bins.sum()), np.nan) if own is None else own[:, column[bins]]
            ends[:, :, bins] = _ends_within(actions, column[bins], own, bottoms[bins], tops[bins])
    ends[:, :, (starts[1:] - 1)[actions.domains.may_blank & ~actions.needs_own]] = np.nan
    return ends


def _ends_within(
    actions: ActionSet, column: np.ndarray, own: np.ndarray, bottom: np.ndarray, top: np.ndarray
) -> np.ndarray:
    low, high = actions.limits(column, own)
    shape, lattice = own.shape, actions.lattice
    column, own, low, high = (
        np.broadcast_to(array, shape).ravel()
        for array in (column, own, np.fmax(low, bottom), np.fmin(high, top))
    )
    anchor, ends = actions.anchor(column, own), np.full((2, len(own)), np.inf)
    first, last = lattice.at_least(column, low, anchor), lattice.at_most(column, high, anchor)
    for end, point, side in ((ends[0], first.copy(), 1), (ends[1], last.copy(), -1)):
        at = np.flatnonzero((low <= high) & (first <= last))
        while len(at):  # past special codes, and listed values that are off the row's steps
            value = lattice.value(column[at], point[at], anchor[at])
            is_allowed = actions.allows(column[at], own[at], value) & (value >= low[at]) & (value <= high[at])
            end[at[is_allowed]] = value[is_allowed]
            point[at] += side
            at = at[~is_allowed & (point[at] >= first[at]) & (point[at] <= last[at])]
    at = np.flatnonzero(np.isinf(ends[0]) & (low <= high) & actions.is_raw[column])
    ends[:, at] = _shortest(actions, column[at], own[at], low[at], high[at])
    return ends.reshape(2, *shape)


def _shortest(
    actions: ActionSet, column: np.ndarray, own: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """For bins of raw floats that lie between two points of the lattice: a code with few more digits."""
    codes, at, middle = np.full(len(column), np.inf), np.arange(len(column)), low / 2 + high / 2
    for digits in range(1, _MOST_DIGITS):
        if not len(at):
            break
        scale = np.round(10.0**digits / actions.lattice.step[column[at]])
        code = np.round(middle[at] * scale) / scale
        code = np.where(actions.domains.is_single[column[at]], code.astype(np.float32), code)
        fits = (code >= low[at]) & (code <= high[at]) & actions.allows(column[at], own[at], code)
        codes[at[fits]], at = code[fits], at[~fits]
    return codes
