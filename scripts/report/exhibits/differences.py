"""The values that are far from the published ones."""

from dataclasses import replace

from ilsbench.scripts.report.claims.evidence import Lineup, with_our_settings, with_paper_settings
from ilsbench.scripts.report.data import published
from ilsbench.scripts.report.data.names import ACCURACIES, METHODS, WITH_PAPER_SETTINGS
from ilsbench.scripts.report.data.results import Results
from ilsbench.scripts.report.exhibits import Section, exhibit
from ilsbench.scripts.report.render.table import Entry, Panel, Row, Table, score_entry

LARGE_GAP = 0.05
LARGE_RATIO = 2
_SIZES = ("d_dist", "d_count", "impl")


@exhibit(Section.DISTANCE)
def differences_table(results: Results) -> Table:
    ours, papers = with_our_settings(results), with_paper_settings(results)
    # The paper's search is Algorithm 4, so here ours differs only in its space.
    searches = replace(ours.searches, stand_ins={}), papers.searches
    spaces = replace(ours.spaces, paper_limits=True), papers.spaces
    panels = [_panel(spaces, name) for name in ("triplet_accuracy", "outlier_change", *ACCURACIES)]
    panels += [_panel(searches, name) for name in ("success", *_SIZES)]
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
    title = "Large differences from the published values"
    return Table("differences", title, [panel for panel in panels if panel.rows], notes, folded=True)


def _panel(sides: tuple[Lineup, Lineup], name: str) -> Panel:
    rows, compared = [], 0
    for method in METHODS:
        has_own_settings = method in WITH_PAPER_SETTINGS or bool(sides[1].scores.space)
        for dataset in sides[0].datasets:
            printed = published.value(dataset, method, name)
            if printed is None:
                continue
            ours, papers = (_beside(side, dataset, method, name, printed) for side in sides)
            entries = [ours, papers if has_own_settings else Entry()]
            compared += any(entry.value is not None for entry in entries)
            if any(entry.tone for entry in entries):
                paper = Entry(published.text(dataset, method, name), printed)
                rows.append(Row([METHODS[method], dataset], [paper, *entries]))
    title, columns = sides[0].scores.metric(name).title, ["Paper", "Ours", "With its settings"]
    return Panel(title, ["Method", "Dataset"], columns, rows, hint=f"{len(rows)} of {compared} values")


def _beside(lineup: Lineup, dataset: str, method: str, name: str, printed: float) -> Entry:
    score, metric = lineup.series(dataset, method, name).best, lineup.scores.metric(name)
    if score is None:
        return Entry()
    gap = score.value - printed
    if name in _SIZES:
        large = not printed / LARGE_RATIO <= score.value <= printed * LARGE_RATIO
        remark = f"{score.value / printed:.2f} times"
    else:
        large, remark = round(abs(gap), metric.digits) > LARGE_GAP, f"{gap:+z.{metric.digits}f}"
    return replace(score_entry(score, metric), remark=remark, tone="far" * large)
