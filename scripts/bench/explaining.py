"""Algorithm 4 for all rows at once, beside a loop over the rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ils import ILSClassifier
from ilsbench.scripts.bench.row_by_row import RowByRow, share_of_equal_answers
from ilsbench.scripts.bench.timing import Line, compared, timed
from ilsbench.scripts.paper_setup import DEFAULTS

ROWS = 1000


def table_5_model(name: str) -> tuple[ILSClassifier, pd.DataFrame]:
    """The classifier of Table 5, and 1,000 test rows, repeated where there are fewer."""
    subject, data = DEFAULTS.table_5_subject(name)
    return subject.model, data.test.iloc[np.arange(ROWS) % len(data.test)]


def paper_search(quick: bool) -> Iterator[Line]:
    for name in ("credit", "clean1") if quick else ("adult", "credit", "clean1", "clean2", "madelon"):
        yield _paper_search(name)


def _paper_search(name: str) -> Line:
    model, rows = table_5_model(name)
    loop, codes = RowByRow(model), model.encoder_.codes(rows)
    targets = 1 - model.predict_proba(rows).argmax(axis=1)
    for target in (0, 1):  # both sides get the centroids free
        model.engine_.guide.predicted_regions.centroids(target)
    ours, answers = timed(lambda: model.explain(rows, search="paper"))
    theirs, looped = timed(lambda: [loop.explain(*pair) for pair in zip(codes, targets, strict=True)])
    equal = share_of_equal_answers(looped, answers.found, model.encoder_.codes(answers.counterfactuals))
    work = f'`explain(search="paper")`, {ROWS:,} rows, against a loop, {name}'
    return compared(work, ours, theirs, f"{equal:.1%} the same answers")
