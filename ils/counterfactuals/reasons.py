"""Says why a row has no answer, and names the rule in its way."""

from collections.abc import Iterable

import numpy as np

from ils.counterfactuals.candidates import Batch, Candidates
from ils.counterfactuals.problem import Problem

_NAMED = 5


def reasons_for(problem: Problem, blocked: np.ndarray, unlimited: Candidates, search: str) -> list[str]:
    """A reason for each query. `unlimited` holds the answers that some have once the limits are lifted."""
    broken = dict(zip(unlimited.query.tolist(), _broken_rules(problem, unlimited), strict=True))
    return [
        _reason(problem, query, blocked[query], broken.get(query), search) for query in range(len(problem))
    ]


def _broken_rules(problem: Problem, answers: Candidates) -> list[str | None]:
    actions, own, changed = problem.actions, problem.original[answers.query], problem.changed(answers)
    breaches = {f"max_changes={problem.max_changes}": changed.sum(axis=1) > problem.max_changes}
    for at in sorted({at for at, _ in actions.rules.places} - set(actions.rules.derived)):
        breaches |= actions.breaches(at, own[:, at], answers.codes[:, at])
    breaches |= problem.relations.violations(Batch.of(problem.row[answers.query], answers.codes))[1]
    steps = {place for (_, key), place in actions.rules.places.items() if key == "step"}
    texts: list[str | None] = []
    for line, columns in enumerate(changed):
        places = [place for place, breaks in breaches.items() if breaks[line]]
        # Nearly any answer that was free to ignore a step is off it.
        places = [place for place in places if place not in steps] or places
        rules = _listed(place.removeprefix(actions.rules.source) for place in places)
        names = _listed(repr(actions.rules.columns[at].name) for at in np.flatnonzero(columns))
        subject = f"A change of {names} would reach the target" if names else "The row has the target"
        texts.append(
            f"{subject}, but it breaks {rules}. No answer was found within the rules." if rules else None
        )
    return texts


def _reason(problem: Problem, query: int, blocked: np.ndarray, broken: str | None, search: str) -> str:
    rules, free = problem.actions.rules, problem.free[query]
    if blocked.any():
        at = int(blocked.argmax())
        places = _listed(
            place.removeprefix(rules.source)
            for (own, key), place in rules.places.items()
            if own == at and key != "cost"
        )
        return f"{rules.columns[at].name!r} is outside its range, and cannot enter it: see {places}."
    if (forced := problem.counts(problem.starts(np.array([query])))[0]) > problem.max_changes:
        return f"The ranges alone force {forced} changes, and max_changes is {problem.max_changes}."
    if broken:
        return broken
    frozen = _listed(dict.fromkeys(place for (_, key), place in rules.places.items() if key == "frozen"))
    if not free.any():
        return f"No column may change: see {frozen or 'the rules'}."
    if not problem.wanted(query)[problem.prototypes.predicted].any():
        return "No change that was tried reaches the target, which the model predicts for no training row."
    within = f" with max_changes={problem.max_changes}" if problem.max_changes < len(free) else ""
    if search == "paper":
        return f"Algorithm 4 did not reach the target{within}. The sparse search may."
    names = _listed(repr(rules.columns[at].name) for at in np.flatnonzero(free)[: _NAMED + 1])
    others = f" No other column may change: see {frozen}." if frozen else ""
    return f"No change of {names} was found to reach the target{within}.{others}"


def _listed(texts: Iterable[str]) -> str:
    listed = list(texts)
    listed[_NAMED:] = ["others"] if len(listed) > _NAMED else []
    return " and ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))
