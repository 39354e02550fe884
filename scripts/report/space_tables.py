"""The tables about the space: Tables 1 to 3, the variants, and the gain from labels."""

import statistics
from dataclasses import replace

from ilsbench.scripts.report import published
from ilsbench.scripts.report.contest import absent_entry, best_among, contests
from ilsbench.scripts.report.names import ACCURACIES, METRICS, WITH_PAPER_SETTINGS, Entrant, listed
from ilsbench.scripts.report.results import Results, entrant_of
from ilsbench.scripts.report.scores import Score, Scores, best_of, compare, curve_of
from ilsbench.scripts.report.table import Entry, Panel, Row, Table, count_entry, score_entry

_VARIANT_METRICS = ("triplet_accuracy", "heldout_triplet_accuracy", "outlier_change", *ACCURACIES)


def datasets_table(results: Results) -> Table:
    rows = []
    for dataset in results.scores["embedding"].datasets:
        facts = results.facts(dataset)
        total = facts["rows"] + facts["test_rows"] if facts else None
        entries = [count_entry(total, _published_count(dataset, "rows"))]
        entries += [count_entry(facts.get(name)) for name in ("rows", "test_rows", "columns")]
        entries += [count_entry(facts.get(name)) for name in ("numeric_columns", "categorical_columns")]
        entries += [count_entry(facts.get(n), _published_count(dataset, n)) for n in ("features", "classes")]
        rows.append(Row([dataset], entries))
    columns = ["Rows", "Training", "Test", "Columns", "Numeric", "Categorical", "Features", "Classes"]
    note = (
        "Features are the columns after encoding, at the first seed. The paper counts encoded features for "
        "some datasets and columns for others, and for adult the 7 columns of its Tables 4 and 5."
    )
    return Table("table1", "Table 1. Datasets", [Panel("", ["Dataset"], columns, rows)], [note])


def quality_table(results: Results) -> Table:
    scores = results.scores["embedding"]
    panels = contests(scores, ("triplet_accuracy", "outlier_change", "heldout_triplet_accuracy"), show_k=True)
    notes = [
        *_reading_notes(results),
        "The paper scores the training rows. The held-out score takes the test rows, for methods with a "
        "cheap transform. Outlier change is the share of rows whose LOF label changes, as the paper's text "
        "defines it. Its figures for TriMap seem to be of another measure.",
    ]
    return Table("table2", "Table 2. Quality of the space", panels, notes)


def accuracy_table(results: Results) -> Table:
    panels = contests(results.scores["embedding"], ACCURACIES, show_k=True)
    notes = [
        *_reading_notes(results),
        "Each accuracy is over five folds of the embedded training rows. The paper's values stand under its "
        "own headings, though its KNN and SVM columns seem to be exchanged.",
    ]
    return Table("table3", "Table 3. Accuracy in the space", panels, notes)


def variants_table(results: Results) -> Table:
    scores = results.scores["embedding"]
    names = (*_VARIANT_METRICS, "fit_seconds")
    panels = []
    for entrant in scores.entrants:
        reference = _reference(scores, entrant)
        if reference is None:
            continue
        rows = [
            Row([dataset], [_against(scores, dataset, entrant, reference, name) for name in names])
            for dataset in scores.datasets
            if scores.outcomes(dataset, entrant)
        ]
        title = f"{entrant.label} against {reference.label}"
        panels.append(Panel(title, ["Dataset"], [METRICS[name].title for name in names], rows))
    note = (
        "Each value is the variant's best over k. Under it is its difference from the reference's best, over "
        "the values of k and the seeds that both ran; a difference beyond the spread between seeds is marked "
        "better or worse. Seconds are the mean over those cells, with the ratio to the reference's."
    )
    return Table("variants", "Variants of the methods", panels, [note])


def vae_table(results: Results) -> Table:
    """A collapsed VAE would make the comparison worthless, so the report shows that it is not."""
    active: dict[tuple[str, Entrant], dict[int, list[int]]] = {}
    for record in results.done("embedding"):
        if "active_units" in record.details and record.k:
            own = active.setdefault((record.dataset, entrant_of(record)), {})
            own.setdefault(record.k, []).append(record.details["active_units"])
    scores = results.scores["embedding"]
    dimensions = sorted({k for by_k in active.values() for k in by_k})
    rows = [
        Row([dataset, entrant.label], [count_entry(min(by_k.get(k, ()), default=None)) for k in dimensions])
        for dataset in scores.datasets
        for entrant in scores.entrants
        if (by_k := active.get((dataset, entrant)))
    ]
    panel = Panel("", ["Dataset", "Method"], [f"k={k}" for k in dimensions], rows)
    note = "The fewest over the seeds. With no active unit, the posterior has collapsed to the prior."
    return Table("vae_units", "Latent units that the VAE uses", [panel], [note])


def label_weight_table(results: Results) -> Table:
    scores, metric = results.scores["label_gain"], METRICS["knn_accuracy_with"]
    rows = []
    for dataset in scores.datasets:
        for entrant in scores.entrants:
            curves = [scores.curve(dataset, entrant, f"knn_accuracy_{side}") for side in ("without", "with")]
            if scores.outcomes(dataset, entrant) and not curves[0]:
                rows.append(Row([dataset, entrant.label, ""], [absent_entry(scores, dataset, entrant)] * 4))
            for without, with_labels in zip(*curves, strict=True):
                pair = [without, with_labels]
                entries = [
                    replace(score_entry(score, metric), best=best)
                    for score, best in zip(pair, best_among(pair, metric), strict=True)
                ]
                gain = with_labels.value - without.value
                entries.append(Entry(_signed(gain, metric.digits), gain))
                entries.append(Entry(_chosen_weights(results, dataset)))
                rows.append(Row([dataset, entrant.label, str(without.k)], entries))
    panel = Panel(
        "", ["Dataset", "Method", "k"], ["Without labels", "With labels", "Gain", "Weight of each fold"], rows
    )
    note = (
        "Cross-validated KNN accuracy. The space is fitted, and label_weight chosen, inside each fold; the "
        "weights shown are the first seed's. This extends the paper: Tables 2 to 5 use no labels."
    )
    return Table("label_weight", "The gain from label_weight", [panel], [note])


def _chosen_weights(results: Results, dataset: str) -> str:
    return listed(f"{weight:g}" for weight in results.done("label_gain", dataset)[0].details["label_weights"])


def _published_count(dataset: str, name: str) -> str:
    count = published.value(dataset, "", name)
    return "" if count is None else f"{count:,.0f}"


def _reading_notes(results: Results) -> list[str]:
    dimensions = sorted({record.k or 0 for record in results.done("embedding")})
    main = results.scores["embedding"].main
    notes = [
        f"Each value is the best over k = {listed(dimensions) or 'none yet'} of the mean over seeds; ± is "
        "their standard deviation. The best is bold and counts as a win, shared if values print alike. A "
        "clear win exceeds the spread between seeds. Values marked 'paper' are from Bodria et al. (2022)."
    ]
    if "ils_paper" in main or "vae_paper" in main:
        notes.append(
            "ILS paper (ils_paper) has the paper's σ and our solver, and VAE paper (vae_paper) the paper's "
            "training schedule. Beside ILS and VAE they take no wins."
        )
    if "trimap" in main and any(k > published.max_k("trimap") for k in dimensions):
        notes.append("The paper's TriMap stops at k = 10, so ours is also given for k≤10 where that differs.")
    return notes


def _reference(scores: Scores, entrant: Entrant) -> Entrant | None:
    main = scores.main
    if entrant != main[entrant.method]:
        return main[entrant.method]
    return next(
        (main.get(ours) for ours, paper in WITH_PAPER_SETTINGS.items() if paper == entrant.method), None
    )


def _against(scores: Scores, dataset: str, entrant: Entrant, reference: Entrant, name: str) -> Entry:
    metric = METRICS[name]
    own, other = scores.samples(dataset, entrant, name), scores.samples(dataset, reference, name)
    if not own:
        return absent_entry(scores, dataset, entrant)
    shared = sorted(own.keys() & other.keys())
    if name == "fit_seconds":
        seconds = statistics.fmean(own[cell] for cell in shared or own)
        total = sum(other[cell] for cell in shared)
        ratio = f"{metric.text(seconds * len(shared) / total)} times" if total else ""
        return replace(score_entry(Score(seconds), metric), remark=ratio)
    first = best_of(curve_of({cell: own[cell] for cell in shared or own}), metric)
    second = best_of(curve_of({cell: other[cell] for cell in shared}), metric)
    assert first is not None
    entry = score_entry(first, metric, show_k=True)
    if second is None:
        return entry
    # A variant may have one seed. The reference's spread is then the only measure of chance.
    spread = next(score.spread for score in scores.curve(dataset, reference, name) if score.k == second.k)
    word = {1: "better", 0: "tie", -1: "worse"}[compare(first, replace(second, spread=spread), metric)]
    gap = metric.sign * (metric.merit(first.value) - metric.merit(second.value))
    return replace(entry, remark=f"{_signed(gap, metric.digits)} {word}", tone=word)


def _signed(difference: float, digits: int) -> str:
    return f"{difference:+z.{digits}f}"
