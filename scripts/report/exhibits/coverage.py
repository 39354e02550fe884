"""What a run covers, and where it falls short of its plan or of the paper."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ilsbench.datasets.published import is_published
from ilsbench.scripts.records import Cell
from ilsbench.scripts.report.data import published
from ilsbench.scripts.report.data.names import DEFAULT, PAPER_DATASETS, Entrant, counted, in_order, listed
from ilsbench.scripts.report.data.results import Results, entrant_of
from ilsbench.scripts.report.exhibits import Section, exhibit
from ilsbench.scripts.report.render.table import Entry, Panel, Row, Table, count_entry

_MESSAGE_LENGTH = 300
# The page has this notice once, and each table only what concerns its own task.
LEFT_OUT = "Left out"


@dataclass(frozen=True)
class Notice:
    """Something that a reader must know before trusting a figure."""

    title: str
    text: str

    def __str__(self) -> str:
        return f"{self.title}. {self.text}"


def notices(results: Results) -> list[Notice]:
    found = {
        "Quick run": "It checks the pipeline. Its figures and verdicts are not the reproduction's."
        * (results.run.experiment == "quick"),
        "Partial run": _unfinished(results),
        LEFT_OUT: left_out(results),
        "Undefined scores": _undefined(results),
        "One seed": _one_seed(results),
        "Capped rows": _capped(results),
        "Not the paper's grid": _grid(results),
        "Changed settings": _settings(results),
    }
    return [Notice(title, text) for title, text in found.items() if text]


@exhibit(Section.RUN, 10)
def unfinished_table(results: Results) -> Table:
    """The cells without scores. Those that differ only in k or seed share a line."""
    groups: dict[str, list[tuple[Cell, str]]] = {
        "Failed": [(record, f"{record.outcome}: {_brief(record.message)}") for record in results.failed],
        "Not run": [(cell, "no record") for cell in results.missing],
        "Skipped": [(r, _brief(r.message)) for r in results.records if r.outcome == "skipped"],
    }
    keys, columns = ["Dataset", "Method"], ["Task", "k", "Seeds", "Cells", "Cause"]
    panels = [Panel(title, keys, columns, _grouped(cells)) for title, cells in groups.items() if cells]
    note = (
        "The same command runs the failed and missing cells again. A skipped cell has no meaning on its data."
    )
    return Table("unfinished", "Cells without scores", panels, [note])


@exhibit(Section.RUN, 30)
def provenance_table(results: Results) -> Table:
    """Every machine and package version behind the records; a resumed run may have several."""
    seen: dict[str, dict[str, set[str]]] = {"Hardware": defaultdict(set), "Packages": defaultdict(set)}
    for record in results.records:
        for title, facts in (("Hardware", record.hardware), ("Packages", record.versions)):
            for name, value in facts.items():
                seen[title][name].add(str(value))
    panels = [
        Panel(
            title,
            ["Name"],
            ["Value"],
            [Row([name], [Entry(listed(sorted(facts[name])))]) for name in sorted(facts)],
        )
        for title, facts in seen.items()
        if facts
    ]
    return Table("provenance", "What computed the records", panels)


def checksum_note(results: Results) -> str:
    """Which of the paper's datasets hold the data that the published run read."""
    seen = {(record.dataset, is_published(record.dataset, record.checksum)) for record in results.records}
    other = [name for name in PAPER_DATASETS if (name, False) in seen]
    same = [name for name in PAPER_DATASETS if (name, True) in seen and name not in other]
    sentences = []
    if same:
        sentences.append(f"The data's checksum is that of the published run for {listed(same)}.")
    if other:
        sentences.append(
            f"The data's checksum differs from the published run's for {listed(other)}. That is no error: "
            "other rows, or another order or type of the same values, change it, and may change the scores."
        )
    return " ".join(sentences)


@exhibit(Section.RUN, 20)
def cost_table(results: Results) -> Table:
    """Where the run's time went, dearest first."""
    seconds = defaultdict(list)
    for record in results.records:
        seconds[record.task, entrant_of(record).name].append(record.seconds)

    def row(keys: Sequence[str], times: list[float]) -> Row:
        minutes = math.fsum(times) / 60
        return Row(keys, [count_entry(len(times)), Entry(f"{minutes:,.1f}", minutes)])

    rows = [row(*group) for group in sorted(seconds.items(), key=lambda group: -math.fsum(group[1]))]
    total = row(["all", ""], [record.seconds for record in results.records])
    note = (
        "The cells' wall times, added up: with the scores, and without loading and compiling. Cells run side "
        "by side, so the run itself is shorter. Other work on the machine makes them longer."
    )
    panel = Panel("", ["Task", "Method"], ["Cells", "Minutes"], rows, [total])
    return Table("cost", "What the run cost", [panel], [note])


def _grouped(cells: Iterable[tuple[Cell, str]]) -> list[Row]:
    groups = defaultdict(list)
    for cell, cause in cells:
        groups[cell.task, cell.dataset, Entrant(cell.method, cell.variant).label, cell.space, cause].append(
            cell
        )
    rows = []
    for (task, dataset, method, space, cause), group in groups.items():
        dimensions = listed(sorted({cell.k for cell in group if cell.k}))
        seeds = listed(sorted({cell.seed for cell in group}))
        facts = [Entry(f"{task} in {space}" if space else task), Entry(dimensions), Entry(seeds)]
        rows.append(Row([dataset, method], [*facts, count_entry(len(group)), Entry(cause)]))
    return rows


def _brief(message: str) -> str:
    return message if len(message) <= _MESSAGE_LENGTH else message[:_MESSAGE_LENGTH] + "..."


def _unfinished(results: Results) -> str:
    counts = {"did not run": len(results.missing), "failed": len(results.failed)}
    faults = " and ".join(f"{count:,} {fault}" for fault, count in counts.items() if count)
    return faults and f"Of {counted(len(results.records) + len(results.missing), 'cell')}, {faults}."


def _undefined(results: Results) -> str:
    """The tables pass over such a score, so a metric could otherwise vanish from them without a word."""
    cells = Counter(
        name
        for record in results.records
        for name, value in record.scores.items()
        if not math.isfinite(value)
    )
    found = listed(f"{name} in {counted(count, 'cell')}" for name, count in sorted(cells.items()))
    return found and f"The tables leave out what is NaN or infinite: {found}."


def _capped(results: Results) -> str:
    cut: dict[int, list[str]] = defaultdict(list)
    caps = results.row_caps
    for dataset in in_order(caps, PAPER_DATASETS):
        total = published.value(dataset, "", "rows") if dataset in results.paper_datasets else None
        cut[caps[dataset]].append(f"{dataset} (of {total:,.0f})" if total else dataset)
    return " ".join(
        f"A sample of {cap:,} rows stands for {listed(names)}." for cap, names in sorted(cut.items())
    )


def _dimensions(results: Results) -> tuple[int, ...]:
    cells = (*results.records, *results.missing)
    return tuple(sorted({cell.k for cell in cells if cell.task == "embedding" and cell.k}))


def left_out(results: Results, *only: str) -> str:
    """The datasets that a task skips. A plan of format 1 does not list them, but its cells show most."""
    planned: dict[str, set[str]] = defaultdict(set)
    for scores in results.all_scores():
        planned[scores.task].update(scores.datasets)
    found = {task: [name for name in results.datasets if name not in own] for task, own in planned.items()}
    return " ".join(
        f"The task {task} has no cell for {listed(names)}."
        for task, names in (found | results.run.reporting.left_out).items()
        if names and (not only or task in only)
    )


def _one_seed(results: Results) -> str:
    seeds = defaultdict(set)
    for record in results.records:
        if record.scores:
            seeds[record.task, record.dataset].add(record.seed)
    if seeds and all(len(own) == 1 for own in seeds.values()):
        return "So no difference has an interval, and nothing is bold. seeds=[0,1,2,3,4] gives them."
    return ""


def _grid(results: Results) -> str:
    shared, dimensions = results.paper_datasets, _dimensions(results)
    if not shared:
        return ""
    sentences = []
    if len(shared) < len(PAPER_DATASETS):
        sentences.append(f"It has {len(shared)} of the paper's {len(PAPER_DATASETS)} datasets.")
    if others := [dataset for dataset in results.datasets if dataset not in shared]:
        sentences.append(f"The verdicts leave out {listed(others)}, which the paper does not use.")
    if dimensions and dimensions != published.K:
        sentences.append(f"It tries k = {listed(dimensions)}; the paper tries {listed(published.K)}.")
    return " ".join(sentences)


def _settings(results: Results) -> str:
    entrants = (entrant for scores in results.all_scores() for entrant in scores.main.values())
    changed = dict.fromkeys(entrant.label for entrant in entrants if entrant.variant != DEFAULT)
    has_images = any(record.config.get("dataset", {}).get("image_shape") for record in results.records)
    on_images = " On images, a method's for_images settings replace those of the same name." * has_images
    return f"The report uses {listed(changed)}.{on_images}" if changed else ""
