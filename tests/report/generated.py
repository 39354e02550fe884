"""Made-up records in the shape that the sweep writes."""

from collections import defaultdict
from dataclasses import replace
from itertools import product

import numpy as np

from ilsbench.scripts import records as stored
from ilsbench.scripts.experiments import counterfactual, peers
from ilsbench.scripts.records import Record, Run
from ilsbench.scripts.report.data import published
from ilsbench.scripts.report.data.names import ACCURACIES, MEAN_ACCURACY
from ilsbench.scripts.report.data.results import Results

COUNTS = {"rows": 67, "test_rows": 33, "columns": 3, "numeric_columns": 2, "categorical_columns": 1}
DETAILS = {
    "embedding": COUNTS | {"features": 5, "classes": 2},
    "counterfactual": {"continuous_feature_share": 0.4},
}


def record(dataset, method, scores=None, task="embedding", k=2, details=None, **fields):
    details = DETAILS.get(task, {}) | (details or {})
    fields.setdefault("space", "ils" if task in ("counterfactual", "images") else "")
    return Record(
        task=task, dataset=dataset, method=method, k=k, scores=scores or {}, details=details, **fields
    )


def explained(
    dataset, method, seed=0, task="counterfactual", seconds=1.0, details=None, space=None, **columns
):
    """A search's record, from each row's scores. A row without the first of them has failed."""
    rows = {name: [None if value is None else float(value) for value in own] for name, own in columns.items()}
    rows.setdefault("success", [float(value is not None) for value in next(iter(rows.values()))])
    scores = {name: float(np.nanmean(np.array(own, dtype=float))) for name, own in rows.items()}
    scores |= {"rows": len(rows["success"]), "timed_rows": 5, "seconds_per_row": seconds}
    return record(
        dataset,
        method,
        scores,
        task,
        details=details,
        seed=seed,
        rows=rows,
        **({"space": space} if space else {}),
    )


def results_of(records, missing=(), experiment="paper"):
    return Results(Run(experiment, "ils-reproduce", list(records), list(missing)))


def write_run(folder, records, missing=(), experiment="paper", command="ils-reproduce"):
    folder.mkdir(parents=True, exist_ok=True)
    cells = [replace(cell, key=cell.label) for cell in (*records, *missing)]
    (folder / stored.PLAN).write_text(stored.plan_text(experiment, command, cells))
    (folder / stored.RECORDS).write_bytes(b"".join(cell.line() for cell in cells[: len(records)]))
    return folder


def published_records(change=lambda dataset, method, metric, value: value):
    """A run that gave the paper's own figures, each passed through `change`."""
    cells = defaultdict(dict)
    for task in ("embedding", "counterfactual"):
        scores = published.scores(task)
        for dataset, entrant, metric in product(scores.datasets, scores.entrants, scores.metrics):
            if metric != MEAN_ACCURACY and (score := scores.series(dataset, entrant, metric).best):
                cells[task, dataset, entrant.method][metric] = change(
                    dataset, entrant.method, metric, score.value
                )
    return [record(dataset, method, scores, task) for (task, dataset, method), scores in cells.items()]


def every_task(dataset="adult", method="umap", column="age", level="own", dimensions=(2, 10, 30), seed=0):
    """Records of every task on one dataset. The arguments are the names that a user can choose."""
    random = np.random.default_rng(seed)

    def drawn(metrics):
        return {metric: float(random.uniform(0.5, 1)) for metric in metrics}

    space = (
        "triplet_accuracy",
        "heldout_triplet_accuracy",
        "outlier_change",
        *ACCURACIES,
        "test_accuracy",
        "fit_seconds",
    )
    entrants = [(name, "default") for name in ("ils", "pca", "vae", "ils_paper", method)]
    records = [
        record(
            dataset,
            name,
            drawn(space),
            k=k,
            seed=run,
            variant=variant,
            details={"active_units": k} if name == "vae" else {},
        )
        for name, variant in [*entrants, ("ils_paper", "solver=adam")]
        for k in dimensions
        for run in (0, 1)
    ]
    columns = [column, "hours", "housing"]
    example = {"label": level, "predicted": "no", "target": "yes", "found": True, "well_formed": True}
    example |= {"before": [30.0, None, "rent"], "after": [30.0, None, level], "changed": [False, False, True]}
    table = {"columns": columns, "continuous": [True, True, False], "changed_share": [0.2, 0.4, 0.9]}
    table |= {
        "examples": [example],
        "vectors": {"names": columns, "coordinates": [[1, 0], [0, -0.5], [0.3, 0.4]]},
    }
    image = {"label": level, "target": "8", "found": True, "before": [0, 255, 0, 0], "after": [0, 255, 99, 0]}
    for search in ("ils", "ils_sparse", "gd", "gsg"):
        scores = drawn(counterfactual.TASK.metrics) | {"rows": 30.0}
        records.append(record(dataset, search, scores, "counterfactual", details=table))
        records.append(
            record(dataset, search, {}, "images", details={"shape": [2, 2], "images": [image] * 3})
        )
    for peer in ("ils_sparse", "dice_random"):
        for variant in ("default", "frozen"):
            records.append(record(dataset, peer, drawn(peers.TASK.metrics), "peers", k=None, variant=variant))
    gain = drawn(["knn_accuracy_without", "knn_accuracy_with"])
    return [*records, record(dataset, "ils", gain, "label_gain", details={"label_weights": [0, 0.5]})]
