"""Plots of a batch of answers. Users reach them as `ils.plots`."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ils._tabular.description import show
lazy from ils._tabular.encoding import unknown_name
lazy from ils.counterfactuals.answers import Answers

_BAR = "#0072B2"
_LONGEST_LABEL, _MOST_GROUPS, _LABELLED_ROWS = 32, 60, 20
_MEASURES = {
    "cost": "mean cost of an answer",
    "columns": "mean number of columns to change",
    "found": "share with an answer, of the rows that need one",
}
_RESPONSIVE = "share of allowed values that reach the target"
# Between two dollar signs matplotlib would read mathematics.
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def importance(answers: Answers | pd.Series, ax: Axes | None = None, top: int = 12) -> Axes:
    """The share of answers that change each column, as bars.

    Parameters
    ----------
    answers : Answers or Series
        What `explain` returned, or its `importance()`.
    ax : Axes, default=None
        By default the current one.
    top : int, default=12
        How many columns to draw, the most changed first.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import ils
    >>> loans = pd.DataFrame({"income": [20, 30, 40, 50], "debt": [5, 9, 5, 9]})
    >>> explainer = ils.Explainer(lambda rows: 1.0 * (rows.income >= 35)).fit(loans)
    >>> ax = ils.plots.importance(explainer.explain(loans, target=1), plt.figure().add_subplot())
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['income', 'debt']
    """
    shares = answers.importance() if isinstance(answers, Answers) else answers
    if not isinstance(shares, pd.Series):
        raise TypeError(f"importance draws answers or their importance(), not {type(answers).__name__}.")
    return _shares(ax or plt.gca(), _largest(shares, top), "share of answers that change the column")


def summary(
    answers: Answers | pd.DataFrame, by: Any = None, ax: Axes | None = None, measure: str = "cost"
) -> Axes:
    """How hard each group's way to the target is, as bars.

    Beside a bar stand its value, and how many of the group's rows that need a change have an answer. Read
    both: the means leave out the rows with no answer, whose way is the hardest.

    Parameters
    ----------
    answers : Answers or DataFrame
        What `explain` returned, or its `summary()`.
    by : column name, list of names, or array, optional
        The groups, as in `Answers.summary`. At most 60 are drawn.
    ax : Axes, default=None
        By default the current one.
    measure : {"cost", "columns", "found"}, default="cost"
        The length of a bar: the mean cost, the mean number of changed columns, or the share with an answer.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import ils
    >>> loans = pd.DataFrame({"income": [20, 30, 40, 50], "debt": [5, 9, 5, 9]})
    >>> explainer = ils.Explainer(lambda rows: 1.0 * (rows.income >= 35)).fit(loans)
    >>> ax = ils.plots.summary(explainer.explain(loans, target=1), "debt", plt.figure().add_subplot())
    >>> [note.get_text() for note in ax.texts]
    ['0.5 (1 of 1 answered)', '0.167 (1 of 1 answered)']
    """
    if measure not in _MEASURES:
        raise unknown_name("measure", measure, _MEASURES, "measure")
    if isinstance(by, Axes) and ax is None:  # where the other plots take it
        by, ax = None, by
    table = answers.summary(by) if isinstance(answers, Answers) else answers
    if not isinstance(table, pd.DataFrame) or not {"rows", "already", *_MEASURES} <= set(table):
        raise TypeError("summary draws answers or their summary().")
    if by is not None and table is answers:
        raise ValueError("This summary has its groups already. Pass the answers, or leave out `by`.")
    if len(table) > _MOST_GROUPS:
        raise ValueError(f"There are {len(table):,} groups, and {_MOST_GROUPS} fit. Bin them with pd.cut.")

    needed = table["rows"] - table["already"]
    lengths = table["found"] / needed if measure == "found" else table[measure]
    notes = [
        f"{length:{'.0%' if measure == 'found' else '.3g'}} ({found:,} of {count:,} answered)"
        if not np.isnan(length)
        else (f"0 of {count:,} answered" if count else "no change is needed")
        for length, found, count in zip(lengths, table["found"], needed, strict=True)
    ]
    ax = _bars(ax or plt.gca(), lengths, notes, _MEASURES[measure], room=1.8)
    ax.set_ylabel(", ".join(_label(name) for name in table.index.names if name is not None), **_LITERAL)
    return _in_percent(ax) if measure == "found" else ax


def responsiveness(scores: pd.DataFrame | pd.Series, ax: Axes | None = None, top: int = 12) -> Axes:
    """How often a change of one column alone reaches the target: bars for one row, and a grid for several.

    Parameters
    ----------
    scores : DataFrame or Series
        What `explainer.responsiveness(rows)` returned, or one line of it.
    ax : Axes, default=None
        By default the current one.
    top : int, default=12
        How many columns to draw, the most responsive first.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import ils
    >>> loans = pd.DataFrame({"income": [20, 30, 40, 50], "debt": [5, 9, 5, 9]})
    >>> explainer = ils.Explainer(lambda rows: 1.0 * (rows.income >= 35)).fit(loans)
    >>> scores = explainer.responsiveness(loans.head(2), target=1)
    >>> ax = ils.plots.responsiveness(scores, plt.figure().add_subplot())
    >>> [label.get_text() for label in ax.get_xticklabels()]
    ['income', 'debt']
    """
    if not isinstance(scores, pd.DataFrame | pd.Series):
        raise TypeError(f"responsiveness draws explainer.responsiveness(rows), not {type(scores).__name__}.")
    if scores.empty:
        raise ValueError("There is no row to draw.")
    ax = ax or plt.gca()
    if isinstance(scores, pd.Series) or len(scores) == 1:
        return _shares(ax, _largest(scores if scores.ndim == 1 else scores.iloc[0], top), _RESPONSIVE)

    shown = scores.iloc[:, _largest(scores.mean().reset_index(drop=True), top).index]
    image = ax.imshow(shown, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, format=PercentFormatter(1)).set_label(_RESPONSIVE, fontsize="small")
    slanted: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(shown.shape[1]), map(_label, shown.columns), **slanted, **_LITERAL)
    labelled = range(0, len(shown), -(-len(shown) // _LABELLED_ROWS))
    ax.set_yticks(labelled, map(_label, shown.index[labelled]), **_LITERAL)
    ax.set_ylabel(_label(shown.index.name or "row"), **_LITERAL)
    if len(shown) <= _LABELLED_ROWS:
        for (line, at), share in np.ndenumerate(shown.to_numpy()):
            if share > 0:
                colour = "white" if share > 0.6 else "black"
                ax.text(at, line, _percent(share), ha="center", va="center", color=colour, fontsize="small")
    return ax


def _largest(shares: pd.Series, top: int) -> pd.Series:
    if not (isinstance(top, Integral) and top >= 1):
        raise ValueError(f"top must be a whole number, 1 or more, not {top!r}.")
    return shares.sort_values(ascending=False, kind="stable").head(top)


def _shares(ax: Axes, shares: pd.Series, meaning: str) -> Axes:
    return _in_percent(_bars(ax, shares, map(_percent, shares), meaning, room=1.15))


def _bars(ax: Axes, lengths: pd.Series, notes: Iterable[str], meaning: str, room: float) -> Axes:
    """`room` is the width of the axes as a multiple of the longest bar, and leaves space for the notes."""
    drawn = np.nan_to_num(lengths.to_numpy(dtype=float))
    ax.bar_label(ax.barh(range(len(drawn)), drawn, color=_BAR), list(notes), padding=3, fontsize="small")
    ax.set_yticks(range(len(drawn)), map(_label, lengths.index), **_LITERAL)
    ax.set(xlabel=meaning, xlim=(0, room * (drawn.max(initial=0) or 1)), ylim=(len(drawn) - 0.4, -0.6))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _in_percent(ax: Axes) -> Axes:
    ax.set_xticks([tick for tick in ax.get_xticks() if tick <= min(1 + 1e-9, ax.get_xlim()[1])])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


def _percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _label(name: Any) -> str:
    text = ", ".join(map(_label, name)) if isinstance(name, tuple) else " ".join(show(name).split())
    half = _LONGEST_LABEL // 2  # long names often differ only at their end
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"
