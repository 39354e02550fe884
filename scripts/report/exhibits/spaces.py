"""The tables about the space: Tables 1 to 3, any other scores, and the VAE's units."""

from ilsbench.metrics.declared import HELD_OUT
from ilsbench.scripts.report.data import published
from ilsbench.scripts.report.data.names import ACCURACIES, MEAN_ACCURACY, Entrant, listed
from ilsbench.scripts.report.data.results import Results, entrant_of
from ilsbench.scripts.report.exhibits import Section, exhibit
from ilsbench.scripts.report.exhibits.contest import contests, reading
from ilsbench.scripts.report.render.table import Panel, Row, Table, count_entry

_QUALITY = [prefix + name for prefix in ("", HELD_OUT) for name in ("triplet_accuracy", "outlier_change")]
_ACCURACY = [*ACCURACIES, "test_accuracy"]


@exhibit(Section.SPACE, 10)
def datasets_table(results: Results) -> Table:
    rows = []
    for dataset in results.spaces.datasets:
        facts = results.facts(dataset)
        total = facts["rows"] + facts["test_rows"] if facts else None
        entries = [count_entry(total, _published_count(results, dataset, "rows"))]
        entries += [count_entry(facts.get(name)) for name in ("rows", "test_rows", "columns")]
        entries += [count_entry(facts.get(name)) for name in ("numeric_columns", "categorical_columns")]
        entries += [
            count_entry(facts.get(n), _published_count(results, dataset, n)) for n in ("features", "classes")
        ]
        rows.append(Row([dataset], entries))
    columns = ["Rows", "Training", "Test", "Columns", "Numeric", "Categorical", "Features", "Classes"]
    note = (
        "Features are the columns after encoding, at the first seed. The paper counts encoded features for "
        "some datasets and columns for others, and for adult the 7 columns of its Tables 4 and 5."
    )
    return Table("table1", "Table 1. Datasets", [Panel("", ["Dataset"], columns, rows)], [note])


@exhibit(Section.SPACE, 20, task="embedding")
def quality_table(results: Results) -> Table:
    note = (
        "The paper scores the training rows. A held-out score takes the test rows, for methods with a "
        "cheap transform. Outlier change is the share of rows whose LOF label changes, as the paper's text "
        "defines it."
    )
    if results.paper_datasets:
        note += " Its figures for TriMap seem to be of another measure."
    panels = contests(results, results.spaces, _QUALITY)
    return Table("table2", "Table 2. Quality of the space", panels, [*_reading_notes(results), note])


@exhibit(Section.SPACE, 30)
def accuracy_table(results: Results) -> Table:
    note = "The KNN, SVM and NN accuracies are cross-validated on the embedded training rows."
    if results.paper_datasets:
        note += " The paper's values keep its headings, though its KNN and SVM columns seem to be exchanged."
    panels = contests(results, results.spaces, _ACCURACY)
    return Table("table3", "Table 3. Accuracy in the space", panels, [*_reading_notes(results), note])


@exhibit(Section.SPACE, 60)
def other_scores_table(results: Results) -> Table:
    """A user's own metrics, and the time."""
    elsewhere = {*_QUALITY, *_ACCURACY, MEAN_ACCURACY}
    names = [name for name in results.spaces.metrics if name not in elsewhere]
    names.sort(key=lambda name: name in ("training_accuracy", "fit_seconds"))
    notes = _reading_notes(results)
    if "fit_seconds" in names:
        notes.append("Other cells run beside a fit, so its seconds are only a guide.")
    return Table("scores", "Other scores of the space", contests(results, results.spaces, names), notes)


@exhibit(Section.SPACE, 80)
def vae_table(results: Results) -> Table:
    """A collapsed VAE would make the comparison worthless, so the report shows that it is not."""
    active: dict[tuple[str, Entrant], dict[int, list[int]]] = {}
    for record in results.done("embedding"):
        if "active_units" in record.details and record.k:
            own = active.setdefault((record.dataset, entrant_of(record)), {})
            own.setdefault(record.k, []).append(record.details["active_units"])
    scores = results.spaces
    dimensions = sorted({k for by_k in active.values() for k in by_k})
    rows = [
        Row([dataset, entrant.label], [count_entry(min(by_k.get(k, ()), default=None)) for k in dimensions])
        for dataset in scores.datasets
        for entrant in scores.entrants
        if (by_k := active.get((dataset, entrant)))
    ]
    panel = Panel("", ["Dataset", "Method"], [f"k={k}" for k in dimensions], rows)
    note = "The fewest over the seeds. With no active unit, the posterior has collapsed to the prior."
    return Table("vae_units", "Latent units that the VAE uses", [panel], [note], folded=True)


def _published_count(results: Results, dataset: str, name: str) -> str:
    count = published.value(dataset, "", name) if dataset in results.paper_datasets else None
    return "" if count is None else f"{count:,.0f}"


def _reading_notes(results: Results) -> list[str]:
    records, main = results.done("embedding"), results.spaces.main
    dimensions = sorted({record.k for record in records if record.k})
    notes = [
        f"{reading(results)} Each method stands at its best among k = {listed(dimensions) or 'none yet'}."
    ]
    if results.paper_datasets:
        notes[0] += " Values marked 'paper' are from Bodria et al. (2022)."
    if beside := [entrant.label for entrant in main.values() if entrant not in results.spaces.rivals]:
        notes.append(f"These stand beside the contest and take no wins: {listed(beside)}.")
    if "ils_paper" in main or "vae_paper" in main:
        notes.append(
            "ILS paper has the paper's σ and our solver, and VAE paper the paper's training schedule."
        )
    if supervised := sorted({entrant_of(r).label for r in records if r.details.get("supervised")}):
        notes.append(
            f"These saw the training labels: {listed(supervised)}. Each is fitted again inside every fold "
            "of an accuracy, and its other scores are of the test rows. Other methods have such a score "
            f"only if metrics=[...] names it as {HELD_OUT}NAME."
        )
    if results.paper_datasets and "trimap" in main and any(k > published.max_k("trimap") for k in dimensions):
        notes.append("The paper's TriMap stops at k = 10, so ours is also given for k≤10 where that differs.")
    return notes
