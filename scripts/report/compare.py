"""What differs between two runs: their cells, settings, versions and scores."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from ilsbench.scripts.experiments.embedding import split_settings
from ilsbench.scripts.records import Record, multirun_jobs, read_run
from ilsbench.scripts.report.data.names import Entrant, counted, listed
from ilsbench.scripts.report.data.results import Results, entrant_of
from ilsbench.scripts.report.data.scores import Scores, Series, score_of
from ilsbench.scripts.report.render.table import difference_entry
from ilsbench.scripts.report.statistics.paired import DECIMALS, Outcome, on_same_rows

type Line = Sequence[str]
type Facts = dict[tuple[str, ...], dict[str, str]]

_ABSENT = "–"
_WORDS: dict[Outcome | None, str] = {
    Outcome.WIN: "B wins",
    Outcome.LOSS: "A wins",
    Outcome.TIE: "tie",
    None: "",
}


def compare_runs(
    first: str | os.PathLike[str], second: str | os.PathLike[str], times: bool = False
) -> list[str]:
    """The lines that `ils compare` prints. Times never repeat, so they are left out unless asked for."""
    runs = _read(first), _read(second)
    scores = list(_scores(*runs, times))
    differing = [line for line in scores if line]
    level = f"{100 * runs[1].settings.level:g}% interval"
    sections = {
        "Cells": (["", "Only in", ""], list(_coverage(*runs))),
        "Settings": (["Setting", "A", "B", "Of"], _settings(*runs)),
        "Versions and hardware": (["Name", "A", "B"], list(_versions(*runs))),
        "Scores": (["Of", "Dataset", "k", "Metric", "A", "B", "B less A", level, "Sample", ""], differing),
    }
    lines = [f"A: {first}: {runs[0].run.command}", f"B: {second}: {runs[1].run.command}"]
    if not _facts(runs[0]).keys() & _facts(runs[1]).keys():
        lines += ["", "The runs share no method on any dataset, so no setting of one can be compared."]
        del sections["Settings"]
    for title, (headings, found) in sections.items():
        lines += (
            ["", f"{title}:", *_aligned([headings, *found])] if found else ["", f"{title}: no difference."]
        )
    if not scores:
        lines[-1] = "Scores: the runs have none in common."
    else:
        lines.append(f"{len(differing):,} of {counted(len(scores), 'score')} in common differ.")
    return lines + ([] if times else ["Times are left out; --times adds them."])


def _read(folder: str | os.PathLike[str]) -> Results:
    if jobs := multirun_jobs(folder):
        raise ValueError(f"{folder} holds a multirun. Name one of its jobs, such as {jobs[0]}.")
    return Results(read_run(folder))


def _coverage(*runs: Results) -> Iterator[Line]:
    """What only one run has finished cells for."""
    facets: dict[str, Callable[[Record], Sequence[Any]]] = {
        "tasks": lambda record: [record.task],
        "datasets": lambda record: [record.dataset],
        "spaces": lambda record: [record.space] * bool(record.space),
        "methods": lambda record: [record.method],
        "k": lambda record: [record.k] * (record.task == "embedding" and bool(record.k)),
        "seeds": lambda record: [record.seed],
        "metrics": lambda record: list(record.scores),
    }
    for name, values in facets.items():
        first, second = ({value for record in run.records for value in values(record)} for run in runs)
        for side, own in (("A", first - second), ("B", second - first)):
            if own:
                yield name, side, listed(sorted(own))
    outcomes = [{_identity(run, record): record.outcome for record in run.records} for run in runs]
    done = [{key for key, outcome in own.items() if outcome == "done"} for own in outcomes]
    for side, own in (("A", done[0] - done[1]), ("B", done[1] - done[0])):
        if own:
            yield "finished cells", side, f"{len(own):,}"


def _identity(run: Results, record: Record) -> tuple[Any, ...]:
    return (
        _subject(run, record),
        record.dataset,
        record.k if record.task == "embedding" else None,
        record.seed,
    )


def _subject(run: Results, record: Record) -> str:
    """A method under a name that the other run shares, however its settings have changed."""
    scores, entrant = run.scores_of(record), entrant_of(record)
    return _name(scores, Entrant(entrant.method) if scores.main[entrant.method] == entrant else entrant)


def _name(scores: Scores, role: Entrant) -> str:
    variant = "" if role == Entrant(role.method) else f" ({role.variant})"
    return (
        f"{scores.task} {role.method}{variant}"
        + f" in {scores.space}" * bool(scores.space)
        + " frozen" * scores.frozen
    )


def _settings(*runs: Results) -> list[Line]:
    """Each setting that differs once, with the methods and, unless it is all of them, the datasets."""
    first, second = map(_facts, runs)
    shared = [key for key in first if key in second]
    holders = defaultdict(list)
    for key in shared:
        for name in sorted(first[key].keys() | second[key].keys()):
            values = first[key].get(name, _ABSENT), second[key].get(name, _ABSENT)
            # A metric that only one run has is among its cells, and its settings say nothing more.
            if values[0] != values[1] and not (
                name.startswith("metric.") and _ABSENT in _targets(name, first[key], second[key])
            ):
                holders[name, *values].append(key)
    lines: list[Line] = []
    for setting, keys in holders.items():
        subjects, datasets = (dict.fromkeys(key[at] for key in keys) for at in (0, 1))
        where = (
            listed(subjects)
            if len(subjects) < len({key[0] for key in shared}) or len(subjects) == 1
            else "every method"
        )
        is_everywhere = len(datasets) == len({key[1] for key in shared})
        lines.append([*setting, where if is_everywhere else f"{where} on {listed(datasets)}"])
    reporting = [_flat({"statistics": vars(run.settings)}) for run in runs]
    signs = [
        {
            f"metric.{n}.higher_is_better": str(run.spaces.metric(n).sign > 0).lower()
            for n in run.spaces.metrics
        }
        for run in runs
    ]
    a, b = (one | other for one, other in zip(reporting, signs, strict=True))
    return lines + [[name, a[name], b[name], "the report"] for name in a if name in b and a[name] != b[name]]


def _targets(name: str, *facts: Mapping[str, str]) -> list[str]:
    return [own.get(f"{name.rpartition('.')[0]}._target_", _ABSENT) for own in facts]


def _facts(run: Results) -> Facts:
    facts: Facts = {}
    for record in run.records:
        key = _subject(run, record), record.dataset
        if key not in facts:
            config = dict(record.config)
            settings = config.pop("settings", {})
            if record.task == "embedding":
                method, metrics = split_settings(settings)
                settings = {"method": {record.method: method}, "metric": metrics}
            else:
                settings = {**settings, "k": record.k}
            facts[key] = _flat({**settings, **config, "checksum": record.checksum})
    return facts


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for name, value in settings.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = value if isinstance(value, str) else json.dumps(value)
    return flat


def _versions(*runs: Results) -> Iterator[Line]:
    seen: list[dict[str, set[str]]] = [defaultdict(set), defaultdict(set)]
    for own, run in zip(seen, runs, strict=True):
        for record in run.records:
            for name, value in (record.versions | record.hardware).items():
                own[name].add(str(value))
    for name in sorted(seen[0].keys() | seen[1].keys()):
        if seen[0][name] != seen[1][name]:
            yield name, *(listed(sorted(own[name])) or _ABSENT for own in seen)


def _scores(first: Results, second: Results, times: bool) -> Iterator[Line]:
    """A line for each score that both runs have, which is empty if they agree."""
    for scores in first.all_scores():
        others = second.scores(scores.task, scores.space, scores.frozen)
        names = [
            name for name in scores.metrics if (times or "seconds" not in name) and name != "mean_accuracy"
        ]
        for (role, entrant), dataset, name in product(scores.roles.items(), scores.datasets, names):
            a, b = scores.series(dataset, entrant, name), others.series(dataset, others.roles.get(role), name)
            if scores.task == "embedding":
                pairs = [(str(k or _ABSENT), a.at(k), b.at(k)) for k in a.by_k if k in b.by_k]
            else:
                pairs = [(_ABSENT, a, b)] if a and b else []
            for k, *pair in pairs:
                figures = _figures(*pair)
                yield [_name(scores, role), dataset, k, name, *figures] if figures else []


def _figures(a: Series, b: Series) -> Line:
    samples = [next(iter(series.by_k.values())) for series in (a, b)]
    gap, shared = b.less(a), on_same_rows(samples)
    means = [score_of(sample).value for sample in (shared if gap else samples)]
    is_equal = all(round(shared[0][seed].value - shared[1][seed].value, DECIMALS) == 0 for seed in shared[0])
    if is_equal if gap else means[0] == means[1]:
        return []
    texts = [b.metric.text(mean) for mean in means]
    if gap is None:
        return [*texts, b.metric.text(means[1] - means[0]), _ABSENT, "other seeds or rows", ""]
    entry = difference_entry(gap, b.metric)
    return [
        *texts,
        entry.text,
        entry.detail[0] or _ABSENT,
        entry.detail[1],
        _WORDS[gap.outcome(b.metric.sign)],
    ]


def _aligned(lines: Sequence[Line]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  " + "  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines]
