"""The jobs of a multirun, side by side."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ilsbench.scripts.experiments import tasks
from ilsbench.scripts.records import Run, is_run, multirun_jobs, read_run
from ilsbench.scripts.report.claims.evidence import with_our_settings, with_paper_settings
from ilsbench.scripts.report.claims.findings import RULE
from ilsbench.scripts.report.claims.paper import CLAIMS
from ilsbench.scripts.report.data.exports import exports
from ilsbench.scripts.report.data.names import METHODS, PAPER_DATASETS, in_order, listed
from ilsbench.scripts.report.data.results import Results
from ilsbench.scripts.report.data.scores import Scores
from ilsbench.scripts.report.exhibits.contest import absent_entry, reading
from ilsbench.scripts.report.exhibits.coverage import Notice, notices
from ilsbench.scripts.report.exhibits.curves import Line, accuracy_curves, metric_curves
from ilsbench.scripts.report.render.canvas import Picture, nth_look
from ilsbench.scripts.report.render.table import Entry, Panel, Row, Table, score_entry
from ilsbench.scripts.report.statistics.paired import Outcome

_NAME_LENGTH = 24


@dataclass(frozen=True)
class Job:
    """`overrides` are the words of its command that not every job has."""

    name: str
    folder: str
    overrides: str
    results: Results
    started: bool


def read_jobs(folder: Path) -> list[Job]:
    runs = {path: read_run(path) if is_run(path) else None for path in multirun_jobs(folder)}
    commands = {path: shlex.split(run.command) for path, run in runs.items() if run}
    overrides = [
        " ".join(
            word
            for word in commands.get(path, ())
            if not word.startswith("output=") and not all(word in other for other in commands.values())
        )
        for path in runs
    ]
    return [
        Job(name, path.relative_to(folder).as_posix(), own, Results(run or Run("", "", [], [])), bool(run))
        for name, own, (path, run) in zip(_names(overrides), overrides, runs.items(), strict=True)
    ]


def _names(overrides: Sequence[str]) -> list[str]:
    """Each job's overrides if they all fit a column's heading, and otherwise its number."""
    short = [re.sub(r"(?<!\S)\+*(method|metric|search|peer|dataset)\.", "", own) for own in overrides]
    if len(set(short)) == len(short) and all(0 < len(name) <= _NAME_LENGTH for name in short):
        return short
    return [f"Job {number}" for number in range(1, len(short) + 1)]


def job_notices(jobs: Sequence[Job]) -> list[Notice]:
    """Each job's notices, once each. That settings differ is the point of a multirun, so it gets none."""
    holders = defaultdict(list)
    for job in jobs:
        own = notices(job.results) if job.started else [Notice("Partial run", "It has not started.")]
        for notice in own:
            if notice.title != "Changed settings":
                holders[notice].append(job.name)
    return [
        notice if len(names) == len(jobs) else replace(notice, title=f"{notice.title} ({listed(names)})")
        for notice, names in holders.items()
    ]


def job_exports(jobs: Sequence[Job]) -> dict[str, pd.DataFrame]:
    parts = defaultdict(list)
    for job in jobs:
        for name, frame in exports(job.results).items():
            parts[name].append(frame.astype(object).assign(job=job.folder, overrides=job.overrides))
    return {name: pd.concat(frames, ignore_index=True) for name, frames in parts.items()}


def tables(jobs: Sequence[Job]) -> list[Table]:
    numbered = [job for job in jobs if "=" not in job.name]
    key = [" ".join(f"{job.name}: {job.overrides or job.folder}." for job in numbered)] if numbered else []
    notes = [
        f"{reading(jobs[0].results)} The rivals are the other jobs, and each stands at its best k.",
        *key,
    ]
    found = []
    for name, task in tasks().items():
        terms = dict.fromkeys((own.space, own.frozen) for job in jobs for own in job.results.all_scores(name))
        panels = []
        for space, frozen in terms:
            scores = [job.results.scores(name, space, frozen) for job in jobs]
            metrics = dict.fromkeys(metric for own in scores for metric in own.metrics)
            panels += [_panel(jobs, scores, metric) for metric in metrics]
        found.append(Table(f"jobs_{name}", task.title, panels, notes))
    if any(job.results.paper_datasets for job in jobs):
        found.append(_verdicts(jobs, key))
    return [table for table in found if table]


def curves(jobs: Sequence[Job]) -> list[Picture]:
    """The figures against k, with a line for each job and method. One that no job changes is drawn once."""
    spaces = [job.results.spaces for job in jobs]
    datasets = _datasets(spaces)
    groups = defaultdict(list)
    for job, scores in zip(jobs, spaces, strict=True):
        for entrant in scores.main.values():
            points = tuple(
                tuple(scores.series(dataset, entrant, n).curve)
                for dataset in datasets
                for n in scores.metrics
            )
            groups[entrant, points].append(job)
    methods = in_order((entrant.method for entrant, _ in groups), METHODS)
    lines: list[Line] = []
    for (entrant, _), owners in sorted(groups.items(), key=lambda group: methods.index(group[0][0].method)):
        label = entrant.name + (
            "" if len(owners) == len(jobs) else f" ({listed(job.name for job in owners)})"
        )
        lines.append(Line(label, owners[0].results.spaces, entrant, nth_look(len(lines))))
    return [*accuracy_curves(datasets, lines), *metric_curves(datasets, lines)]


def _datasets(scores: Sequence[Scores]) -> list[str]:
    return in_order((dataset for own in scores for dataset in own.datasets), PAPER_DATASETS)


def _verdicts(jobs: Sequence[Job], key: Sequence[str]) -> Table:
    panels = []
    for gather in (with_our_settings, with_paper_settings):
        sides = [gather(job.results) for job in jobs]
        rows = [
            Row([f"{n}. {claim.text}"], [Entry(word := claim.verdict(side), tone=word) for side in sides])
            for n, claim in enumerate(CLAIMS, 1)
        ]
        panels.append(Panel(sides[0].title, ["Claim"], [job.name for job in jobs], rows))
    return Table("verdicts", "The paper's claims", panels, [RULE, *key])


def _panel(jobs: Sequence[Job], scores: Sequence[Scores], name: str) -> Panel:
    metric, roles = (
        next(own for own in scores if name in own.metrics).metric(name),
        [own.roles for own in scores],
    )
    methods = in_order((role.method for own in roles for role in own), METHODS)
    order = sorted(
        {role for own in roles for role in own}, key=lambda r: (methods.index(r.method), r.variant)
    )
    rows = []
    for dataset in _datasets(scores):
        for role in order:
            entrants = [own.get(role, role) for own in roles]
            field = [
                own.series(dataset, entrant, name) for own, entrant in zip(scores, entrants, strict=True)
            ]
            if not any(field):
                continue
            entries = [
                replace(
                    score_entry(series.best, metric, own.task == "embedding"),
                    best=series.against(field) == Outcome.WIN,
                )
                if series.best
                else absent_entry(own, dataset, entrant)
                for own, entrant, series in zip(scores, entrants, field, strict=True)
            ]
            rows.append(Row([dataset, role.label], entries))
    return Panel(
        scores[0].titled(metric.title),
        ["Dataset", "Method"],
        [job.name for job in jobs],
        rows,
        hint=metric.hint,
    )
