"""The values that are far from the published ones."""

from ilsbench.scripts.report import published
from ilsbench.scripts.report.names import ACCURACIES, METHODS, METRICS, WITH_PAPER_SETTINGS, Entrant
from ilsbench.scripts.report.results import Results
from ilsbench.scripts.report.scores import Scores
from ilsbench.scripts.report.table import Entry, Panel, Row, Table

LARGE_GAP = 0.05
LARGE_RATIO = 2
_SHARES = {
    "embedding": ("triplet_accuracy", "outlier_change", *ACCURACIES),
    "counterfactual": ("success",),
}
_SIZES = ("d_dist", "d_count", "impl")


def differences_table(results: Results) -> Table:
    metrics = [(task, name) for task, names in _SHARES.items() for name in names]
    metrics += [("counterfactual", name) for name in _SIZES]
    panels = [_panel(results.scores[task], name, task == "embedding") for task, name in metrics]
    notes = [
        f"A share is listed if it is more than {LARGE_GAP} from the published value, and d_dist, d_count or "
        f"impl if it is off by a factor above {LARGE_RATIO}, with our settings or with the paper's. TriMap "
        "is compared over k≤10. Times are not compared: the paper gives no unit or hardware.",
        "The main causes, tested in docs/findings.md: the paper's KNN and SVM columns seem to be exchanged, "
        "and its code scores both otherwise than its text; our VAE is trained until it converges; the paper "
        "has all of cover; its outlier figures for TriMap seem to be of another measure; the authors' script "
        "cannot report a failure for ILS or GD; and their time limit leaves Growing Spheres only the nearest "
        "answers. The others are unexplained, or only in part.",
    ]
    return Table(
        "differences", "Large differences from the published values", [p for p in panels if p.rows], notes
    )


def _panel(scores: Scores, name: str, has_paper_settings: bool) -> Panel:
    main, rows, compared = scores.main, [], 0
    for method in METHODS:
        paper_method = WITH_PAPER_SETTINGS.get(method) if has_paper_settings else None
        entrants = [main.get(method), main.get(paper_method or "")][: 1 + has_paper_settings]
        for dataset in scores.datasets:
            printed = published.value(dataset, method, name)
            if printed is None:
                continue
            entries = [_beside(scores, dataset, entrant, name, printed) for entrant in entrants]
            compared += any(entry.value is not None for entry in entries)
            if any(entry.tone for entry in entries):
                paper = Entry(published.text(dataset, method, name), printed)
                rows.append(Row([METHODS[method], dataset], [paper, *entries]))
    columns = ["Paper", "Ours", "With its settings"][: 2 + has_paper_settings]
    return Panel(
        METRICS[name].title, ["Method", "Dataset"], columns, rows, hint=f"{len(rows)} of {compared} values"
    )


def _beside(scores: Scores, dataset: str, entrant: Entrant | None, name: str, printed: float) -> Entry:
    score = scores.best(dataset, entrant, name, published.max_k(entrant.method)) if entrant else None
    if score is None:
        return Entry()
    metric, gap = METRICS[name], score.value - printed
    if name in _SIZES:
        large = not printed / LARGE_RATIO <= score.value <= printed * LARGE_RATIO
        remark = f"{score.value / printed:.2f} times"
    else:
        large, remark = round(abs(gap), metric.digits) > LARGE_GAP, f"{gap:+z.{metric.digits}f}"
    tone = ("better" if gap * metric.sign > 0 else "worse") if large else ""
    return Entry(metric.text(score.value), score.value, remark=remark, tone=tone)
