"""A method beside itself: with other settings, with labels, and with its k chosen by Algorithm 2."""

from collections.abc import Iterator
from dataclasses import replace

from ilsbench.scripts.report.data.names import MEAN_ACCURACY, REFERENCE, Entrant, listed
from ilsbench.scripts.report.data.results import Results, entrant_of
from ilsbench.scripts.report.data.scores import Scores, Series
from ilsbench.scripts.report.exhibits import Section, exhibit
from ilsbench.scripts.report.exhibits.contest import absent_entry, reading
from ilsbench.scripts.report.render.table import Entry, Panel, Row, Table, difference_entry, score_entry
from ilsbench.scripts.report.statistics.paired import Outcome


@exhibit(Section.SPACE, 70)
def variants_table(results: Results) -> Table:
    scores, panels = results.spaces, []
    names = [name for name in scores.metrics if name not in (MEAN_ACCURACY, "training_accuracy")]
    for entrant in scores.entrants:
        if reference := scores.reference(entrant):
            rows = [
                Row([dataset], [_against(scores, dataset, entrant, reference, name) for name in names])
                for dataset in scores.datasets
                if scores.outcomes(dataset, entrant)
            ]
            columns = [scores.metric(name).title for name in names]
            panels.append(Panel(f"{entrant.label} less {reference.label}", ["Dataset"], columns, rows))
    note = (
        "Each value is the variant's score less its reference's, on the n seeds that both ran, with each "
        "at its best k. It is a win or a loss if its interval excludes zero. With one seed there is no "
        "interval."
    )
    return Table("variants", "Variants of the methods", panels, [note], folded=True)


def _against(scores: Scores, dataset: str, entrant: Entrant, reference: Entrant, name: str) -> Entry:
    own = scores.series(dataset, entrant, name)
    if not own:
        return absent_entry(scores, dataset, entrant)
    return difference_entry(own.less(scores.series(dataset, reference, name)), own.metric)


@exhibit(Section.SPACE, 90, task="label_gain")
def label_weight_table(results: Results) -> Table:
    scores, rows = results.scores("label_gain"), []
    weights = {
        (r.dataset, entrant_of(r)): r.details["label_weights"] for r in results.done("label_gain")[::-1]
    }
    for dataset in scores.datasets:
        for entrant in scores.entrants:
            pair = [scores.series(dataset, entrant, f"knn_accuracy_{side}") for side in ("without", "with")]
            if entries := [_contending(series, pair) for series in pair if series]:
                entries.append(difference_entry(pair[1].less(pair[0]), pair[1].metric))
                entries.append(Entry(listed(f"{weight:g}" for weight in weights[dataset, entrant])))
                rows.append(Row([dataset, entrant.label], [Entry(listed(pair[0].by_k)), *entries]))
            elif scores.outcomes(dataset, entrant):
                rows.append(Row([dataset, entrant.label], [absent_entry(scores, dataset, entrant)] * 5))
    columns = ["k", "Without labels", "With labels", "Gain", "Weight of each fold"]
    note = (
        "Cross-validated KNN accuracy. The space is fitted, and label_weight chosen, inside each fold; the "
        "weights shown are the first seed's. This extends the paper, whose spaces use no labels."
    )
    panel = Panel("", ["Dataset", "Method"], columns, rows)
    return Table("label_weight", "The gain from label_weight", [panel], [note, reading(results)])


def _contending(series: Series, field: list[Series]) -> Entry:
    return replace(_mean(series), best=series.against(field) == Outcome.WIN)


def _mean(series: Series) -> Entry:
    return score_entry(series.best, series.metric) if series.best else Entry()


@exhibit(Section.SPACE, 50)
def algorithm_2_table(results: Results) -> Table:
    scores, panels = results.spaces, []
    choosers = {"training_accuracy": "on the training rows", "knn_accuracy": "by cross-validation"}
    for entrant in scores.main.values():
        for name, how in choosers.items():
            if rows := list(_choices(scores, entrant, name)):
                columns = [
                    "k at each seed",
                    "Test accuracy",
                    "Less that at the largest k",
                    "Less that of the raw features",
                ]
                panels.append(Panel(f"{entrant.label}, with k chosen {how}", ["Dataset"], columns, rows))
    note = (
        "For each seed, Algorithm 2 takes the smallest k with the highest KNN accuracy. The paper measures "
        "that accuracy on the rows that trained the KNN; ILSClassifier cross-validates. The test rows take "
        "no part in the choice, so unlike the best values of Table 3, these accuracies are not flattered "
        "by it."
    )
    return Table("algorithm2", "Algorithm 2. Choosing k", panels, [note], folded=len(panels) > 2)


def _choices(scores: Scores, entrant: Entrant, name: str) -> Iterator[Row]:
    for dataset in scores.datasets:
        chooser, tested = (scores.series(dataset, entrant, each) for each in (name, "test_accuracy"))
        dimensions = sorted(k for k in tested.by_k if k in chooser.by_k and k)
        seeds = [
            seed
            for seed in sorted(tested.seeds)
            if all(seed in chooser.by_k[k] and seed in tested.by_k[k] for k in dimensions)
        ]
        if len(dimensions) < 2 or not seeds:
            continue
        chosen = {
            seed: max(dimensions, key=lambda k: round(chooser.by_k[k][seed].value, 12)) for seed in seeds
        }
        result = replace(tested, by_k={None: {seed: tested.by_k[k][seed] for seed, k in chosen.items()}})
        others = (
            tested.at(dimensions[-1]),
            scores.series(dataset, scores.main.get(REFERENCE), "test_accuracy"),
        )
        gaps = [difference_entry(result.less(other), result.metric) for other in others]
        yield Row([dataset], [Entry(listed(chosen.values())), _mean(result), *gaps])
