import numpy as np
import pandas as pd
import pytest

from ils._tabular.encoding import TableEncoder
from ils.explorer.controls import Control
from ils.explorer.figures import distributions


def compare(values, **groups):
    encoder = TableEncoder().fit(frame := pd.DataFrame({"x": values}))
    codes = encoder.codes(frame)[:, 0]
    return distributions(
        Control(encoder.columns_[0], frame["x"].dtype), {name: codes[rows] for name, rows in groups.items()}
    )


def test_a_violin_marks_the_mean_of_its_whole_group():
    values = np.append(np.ones(9_999), [10_001, np.nan])
    figure = compare(values, A=slice(None), B=slice(-1, None))
    (mark,) = figure.select_traces({"type": "scatter"})
    assert (mark.x[0], mark.y[0]) == ("A", pytest.approx(2))


@pytest.mark.parametrize(
    ("levels", "labels"), [("abcdefg", [*"abcdefg"]), ("abcdefgh", [*"abcdef", "(2 more)"])]
)
def test_only_several_rare_levels_share_a_bar(levels, labels):
    figure = compare(list(levels), A=slice(None), B=slice(1))
    assert list(figure.layout.yaxis.ticktext) == labels
    assert sum(figure.data[0].x) == pytest.approx(1)
