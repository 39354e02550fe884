"""What `explain` returns."""

import os
from typing import Any

import pandas as pd

from ils.counterfactuals import exports, summaries, wording
from ils.counterfactuals.solution import Solution

_SHOWN_ROWS = 60


class Answers(Solution):
    """Counterfactuals for some rows, as `explain` returns them.

    `print` shows a sentence for each row, and a notebook shows a table. In the attributes, `row` is a
    position among the rows that were explained, and `answer` counts a row's answers. Both start at 0.

    Attributes
    ----------
    found : ndarray of bool
        For each row, whether it has an answer or needs none.
    already : ndarray of bool
        For each row, whether it had the target, within the rules, with no change.
    reasons : list of str or None
        For each row, why it has no answer.
    predicted : ndarray
        The model's prediction for each row as it is.
    rows : DataFrame
        The rows that were explained.
    counterfactuals : DataFrame
        Up to `n` edited copies of each found row, with its columns, dtypes and index label.
    outcomes : DataFrame
        A line for each counterfactual: `row`, `answer`, its `prediction`, the `probability` of that class
        (NaN if the model gives none), its `cost`, and whether it is `proven` that no answer changes fewer
        columns.
    changes : DataFrame
        A line for each changed cell: `row`, `answer`, `column`, `before` and `after`.

    Examples
    --------
    >>> import ils
    >>> loans = pd.DataFrame({"income": [20, 30, 40, 50], "debt": [5, 9, 5, 9]})
    >>> explainer = ils.Explainer(lambda rows: 1.0 * (rows.income >= 35)).fit(loans)
    >>> answers = explainer.explain(loans.head(3), target=1)
    >>> print(answers)
    Row 0: Predicted 0. To get 1, change income from 20 to 35.
    Row 1: Predicted 0. To get 1, change income from 30 to 35.
    Row 2: Predicted 1. It already gets 1.
    >>> answers.changes
       row  answer  column before after
    0    0       0  income     20    35
    1    1       0  income     30    35
    """

    def sentences(self) -> list[str]:
        """Say for each row what it is predicted, and what would change that.

        Returns
        -------
        list of str
            One text for each row. It holds each of the row's answers, or the reason that it has none.

        Examples
        --------
        >>> import ils
        >>> loans = pd.DataFrame({"income": [20, 30, 40, 50], "debt": [5, 9, 5, 9]})
        >>> explainer = ils.Explainer(lambda rows: 1.0 * (rows.income >= 35)).fit(loans)
        >>> explainer.explain(loans.head(1), target=1).sentences()
        ['Predicted 0. To get 1, change income from 20 to 35.']
        """
        return [" ".join(parts) for parts in wording.statements(self, len(self))]

    def importance(self) -> pd.Series:
        """Find the share of answers that change each column.

        Every answer with a change counts, a row's alternatives too. A derived column counts where it follows.

        Returns
        -------
        Series
            A share from 0 to 1 for each of the model's columns, the largest first.

        See Also
        --------
        ils.plots.importance : Draws it.

        Examples
        --------
        >>> import ils
        >>> loans = pd.DataFrame({"income": [20, 30, 40, 50], "debt": [5, 9, 5, 9]})
        >>> explainer = ils.Explainer(lambda rows: 1.0 * (rows.income >= 35)).fit(loans)
        >>> explainer.explain(loans, target=1).importance().to_dict()
        {'income': 1.0, 'debt': 0.0}
        """
        return summaries.importance(self)

    def summary(self, by: Any = None) -> pd.DataFrame:
        """Count the answers and average their effort, to see whether one group has a harder way.

        Parameters
        ----------
        by : column name, list of names, or array, optional
            What to group the rows by: columns of the rows, whether the model uses them or not, or one value
            for each row. A Series is matched to the rows by its labels. Missing values form a group.
            By default all rows are one group.

        Returns
        -------
        DataFrame
            A line for each group. Of its `rows`, `already` had the target with no change, and `found` others
            got an answer. `columns` and `cost` are means over the first answers of those others, and NaN if
            there are none. Derived columns are not counted.

        See Also
        --------
        ils.plots.summary : Draws it.

        Examples
        --------
        >>> import ils
        >>> loans = pd.DataFrame({"income": [20, 30, 40, 50], "debt": [5, 9, 5, 9]})
        >>> explainer = ils.Explainer(lambda rows: 1.0 * (rows.income >= 35)).fit(loans)
        >>> answers = explainer.explain(loans, target=1)
        >>> answers.summary(by=["north", "south", "north", "south"]).round(2)
               rows  already  found  columns  cost
        north     2        1      1      1.0  0.50
        south     2        1      1      1.0  0.17
        """
        return summaries.summary(self, by)

    def to_json(self) -> str:
        """Write the answers as the JSON that `ils explain --format json` prints.

        Returns
        -------
        str
            A list with an object for each row. Here `row` counts from 1. `identifiers` holds the columns
            that the model does not use, and the index if it has a name. A missing value is `null`.

        Examples
        --------
        >>> import ils, json
        >>> loans = pd.DataFrame({"income": [20, 30, 40, 50], "debt": [5, 9, 5, 9]})
        >>> explainer = ils.Explainer(lambda rows: 1.0 * (rows.income >= 35)).fit(loans)
        >>> [row] = json.loads(explainer.explain(loans.head(1), target=1).to_json())
        >>> row["answers"][0]["changes"]
        [{'column': 'income', 'before': 20, 'after': 35}]
        """
        return exports.json_text(self)

    def to_excel(self, path: str | os.PathLike[str]) -> None:
        """Write the workbook of `ils explain --out answers.xlsx`, in which the changed cells are marked.

        It has a line for each answer, and one for each row that has none. Text stays text, and no cell is a
        formula.

        Parameters
        ----------
        path : str or path
            The file, whose name ends in `.xlsx`. It appears whole or not at all.

        Raises
        ------
        ValueError
            If a sheet cannot hold so many lines or columns, or a cell so long a text.

        Examples
        --------
        >>> import ils, tempfile
        >>> loans = pd.DataFrame({"income": [20, 30, 40, 50], "debt": [5, 9, 5, 9]})
        >>> explainer = ils.Explainer(lambda rows: 1.0 * (rows.income >= 35)).fit(loans)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     explainer.explain(loans.head(2), target=1).to_excel(f"{folder}/answers.xlsx")
        ...     os.listdir(folder)
        ['answers.xlsx']
        """
        exports.write_excel(self, path)

    def __repr__(self) -> str:
        return wording.text(self, _SHOWN_ROWS)

    def __str__(self) -> str:
        return wording.text(self, len(self))

    def _repr_html_(self) -> str:
        return wording.html(self, _SHOWN_ROWS)
