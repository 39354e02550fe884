"""The owner of the search: rows and rules in, confirmed answers out."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from numbers import Integral
from typing import Any, Concatenate

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ils._latent.regions import Guide
from ils._models import AdaptedModel, Model, adapt
from ils._tabular.description import describe
from ils._tabular.encoding import TableEncoder, unknown_name
from ils._tabular.frames import as_named_frame
from ils._utils.chunks import chunks
from ils._utils.progress import watched
from ils.counterfactuals.answers import Answers
from ils.counterfactuals.candidates import Candidates
from ils.counterfactuals.confirmation import confirm
from ils.counterfactuals.domains import DomainCache
from ils.counterfactuals.oracles import EnsembleOracle, Subject, choose_oracle
from ils.counterfactuals.problem import Objective, Problem
from ils.counterfactuals.prototypes import Prototypes
from ils.counterfactuals.reasons import reasons_for
from ils.counterfactuals.request import Request
from ils.counterfactuals.responsiveness import responsiveness
from ils.counterfactuals.rules_reader import read_rules
from ils.counterfactuals.search import cheapest, grids, paper, sparse
from ils.counterfactuals.search.diversity import alternatives
from ils.counterfactuals.search.progress import Stage
from ils.counterfactuals.target import read_classes, read_range

type Names = Sequence[Hashable] | None
type RuleBook = Mapping[str, Any] | str | os.PathLike[str] | None


@dataclass(frozen=True)
class Engine:
    """A row goes one way: frame, codes, action set, search, confirmation, answers.

    `model` predicts positions in `classes_`. `sample` holds the codes of some training rows, `names` are the
    training table's columns, and `owner` is the estimator's name for messages.
    """

    model: Model
    classes_: np.ndarray
    encoder: TableEncoder
    prototypes: Prototypes
    guide: Guide
    sample: np.ndarray
    names: list[Hashable]
    owner: str
    least_gain: float = paper.LEAST_GAIN
    cache: DomainCache = field(default_factory=DomainCache)

    def frame(self, X: Any) -> pd.DataFrame:
        return as_named_frame(X, self.names, self.owner)

    def predict(self, X: Any) -> np.ndarray:
        """Give the model's prediction for each row.

        Parameters
        ----------
        X : frame or array
            A table like the training table.

        Returns
        -------
        ndarray of shape (rows,)
            A class for each row, or a regressor's value.

        Examples
        --------
        >>> import ils
        >>> import pandas as pd
        >>> loans = pd.DataFrame({"income": range(20, 80), "term": [12, 24, 36] * 20})
        >>> explainer = ils.Explainer(lambda rows: rows.income > rows.term + 15).fit(loans)
        >>> explainer.predict(loans.iloc[[0, -1]]).tolist()
        [0, 1]
        """
        predicted = self.model.predict(self.frame(X))
        return predicted if self.model.is_regressor else self.classes_[predicted]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give the probability of each class for each row.

        Parameters
        ----------
        X : frame or array
            A table like the training table.

        Returns
        -------
        ndarray of shape (rows, classes)
            The columns are in the order of `classes_`.

        Examples
        --------
        >>> import ils
        >>> import pandas as pd
        >>> loans = pd.DataFrame({"income": range(20, 80), "term": [12, 24, 36] * 20})
        >>> explainer = ils.Explainer(lambda rows: rows.income > rows.term + 15).fit(loans)
        >>> explainer.predict_proba(loans.head(1)).tolist()
        [[1.0, 0.0]]
        """
        return self.model.predict_proba(self.frame(X))

    def describe(self) -> pd.DataFrame:
        """Show what was inferred about each column, and so which values an answer may give it.

        Returns
        -------
        DataFrame
            A line for each column, with its `kind`, whether it is `discrete`, its `values`, its `special`
            codes, and what a `missing` cell means in it. No answer changes a column that is "left out".

        Examples
        --------
        >>> import ils
        >>> import pandas as pd
        >>> loans = pd.DataFrame({"income": range(20, 80), "term": [12, 24, 36] * 20})
        >>> explainer = ils.Explainer(lambda rows: rows.income > rows.term + 15).fit(loans)
        >>> explainer.describe()["values"].tolist()
        ['20 to 79, in steps of 1', '12, 24, 36']
        """
        return describe(self.encoder.columns_, self.names)

    def explain(
        self,
        rows: Any,
        target: Any = None,
        *,
        rules: RuleBook = None,
        immutable: Names = None,
        ranges: Mapping[Hashable, Any] | None = None,
        only_increase: Names = None,
        only_decrease: Names = None,
        costs: Mapping[Hashable, float] | None = None,
        max_changes: int | None = None,
        threshold: float | None = None,
        robust: Iterable[Any] | None = None,
        objective: Objective = "fewest",
        n: int = 1,
        search: str = "sparse",
    ) -> Answers:
        """Find, for each row, the fewest changes that give it the target.

        Parameters
        ----------
        rows : frame or array
            A table like the training table. Its columns may come in any order, and any further columns are
            kept as they are.
        target : class, set, range or list, optional
            A class, or a set of classes of which any will do. For a regressor, a range `(low, high)` with
            None for no limit. A list holds one target for each row. The default is any other class.
        rules : dict or path, optional
            What may change and how, as a dict or a YAML file. See :doc:`/rules`.
        immutable : list of columns, optional
            Columns that must not change.
        ranges : dict, optional
            For a column, `(low, high)` with None for no limit, or a list of levels. A value outside its
            entry must change.
        only_increase, only_decrease : list of columns, optional
            Columns that may move one way only.
        costs : dict, optional
            How dear a column is to change. The default is 1.
        max_changes : int, optional
            The most columns that an answer may change.
        threshold : float, optional
            The least probability of the target. It replaces the model's own `predict`.
        robust : list of fitted models, optional
            Other models that an answer must convince too, such as those of :func:`ils.refits`.
        objective : {"fewest", "cost"}, default "fewest"
            Whether to look for the fewest columns, or for the least cost however many columns change.
        n : int, default 1
            The most answers for a row. None of them changes all the columns of an earlier one.
        search : {"sparse", "paper"}, default "sparse"
            "paper" runs the paper's Algorithm 4 alone.

        Returns
        -------
        Answers
            The counterfactuals, their changes, and a reason for each row that has none.

        Examples
        --------
        >>> import ils
        >>> import pandas as pd
        >>> loans = pd.DataFrame({"income": range(20, 80), "term": [12, 24, 36] * 20})
        >>> explainer = ils.Explainer(lambda rows: rows.income > rows.term + 15).fit(loans)
        >>> print(explainer.explain(loans[10:11]))
        Row 10: Predicted 0. To get 1, change income from 30 to 40.
        >>> print(explainer.explain(loans[10:11], rules={"columns": {"income": {"max_move": "20%"}}}))
        Row 10: Predicted 0. To get 1, change term from 24 to 12.
        """
        stages = _stages(max_changes, n, search, objective, self.least_gain)
        short: dict[str, Any] = {"immutable": immutable, "ranges": ranges, "costs": costs}
        short |= {"only_increase": only_increase, "only_decrease": only_decrease}
        request = self.request(rows, rules, possible=search != "paper", **short)
        models = [self.model, *self._others(robust, request.frame)]
        whole, predicted = self._problem(request, models, target, threshold, max_changes, objective)

        found, floors = [whole.starts(whole.row[:0])], np.zeros(len(whole))
        with watched("Explaining", len(whole)) as advance:
            for part in chunks(len(whole), max(256, whole.start.shape[1] * n), 1 << 18):
                problem = replace(whole[part], tick=advance)
                solved, floors[part] = _solve(problem, request.blocked[part], predicted[part], stages, n)
                found.append(Candidates(problem.row[solved.query], solved.codes))
                advance(len(problem))
        answers = Candidates.joined(found)
        reasons = dict(
            self._reasons(request, whole, np.setdiff1d(whole.row, answers.query), predicted, search)
        )
        return confirm(request, whole, models, self.classes_, answers, predicted, floors, reasons)

    def responsiveness(
        self,
        rows: Any,
        target: Any = None,
        *,
        rules: RuleBook = None,
        threshold: float | None = None,
        robust: Iterable[Any] | None = None,
        **constraints: Any,
    ) -> pd.DataFrame:
        """Measure how often a change of each column, alone, gives a row the target.

        The columns with the highest shares are the reasons for a refusal that a person can act on.

        Parameters
        ----------
        rows : frame or array
            A table like the training table. Its columns may come in any order, and any further columns are
            kept as they are.
        target, rules, threshold, robust
            As in `explain`.
        **constraints
            The short forms of the rules that `explain` takes, such as `immutable`.

        Returns
        -------
        DataFrame of shape (rows, columns)
            The share of the cell's other allowed values that reach the target. It is exact for a column with
            up to 256 allowed values, and otherwise rests on 256 that are evenly spaced.

        Examples
        --------
        >>> import ils
        >>> import pandas as pd
        >>> loans = pd.DataFrame({"income": range(20, 80), "term": [12, 24, 36] * 20})
        >>> explainer = ils.Explainer(lambda rows: rows.income > rows.term + 15).fit(loans)
        >>> explainer.responsiveness(loans[10:11]).round(2).to_dict("records")
        [{'income': 0.68, 'term': 0.5}]
        """
        request = self.request(rows, rules, **constraints)
        models = [self.model, *self._others(robust, request.frame)]
        shares = responsiveness(self._problem(request, models, target, threshold)[0], request.blocked)
        names = pd.Index([column.name for column in self.encoder.columns_], tupleize_cols=False)
        return pd.DataFrame(shares, request.frame.index, names)

    def grid(self, rows: Any, columns: int = 1, **constraints: Any) -> dict[Hashable, list[Any]]:
        """List the values that `explain` is sure to try.

        Parameters
        ----------
        rows : frame or array
            A table like the training table. Its columns may come in any order, and any further columns are
            kept as they are.
        columns : {1, 2}, default 1
            Whether to give the grid for changes of one column, or of two.
        **constraints
            `rules`, or their short forms, as in `explain`.

        Returns
        -------
        dict
            The values of each column that may change. It is empty if pairs are not tried.

        Examples
        --------
        >>> import ils
        >>> import pandas as pd
        >>> loans = pd.DataFrame({"income": range(20, 80), "term": [12, 24, 36] * 20})
        >>> explainer = ils.Explainer(lambda rows: rows.income > rows.term + 15).fit(loans)
        >>> explainer.grid(loans, immutable=["income"])
        {'term': [12.0, 24.0, 36.0]}
        """
        request = self.request(rows, **constraints)
        if columns not in (1, 2):
            raise ValueError(f"columns must be 1 or 2, not {columns!r}.")
        actions = request.actions
        if (moves := grids.single_grid(actions) if columns == 1 else grids.pair_grid(actions)) is None:
            return {}
        values = np.atleast_2d(actions.values(moves, request.codes))
        return {
            column.name: column.values(np.unique(values[:, moves.column == at])).tolist()
            for at, column in enumerate(self.encoder.columns_)
            if actions.movable[at]
        }

    def request(
        self, rows: Any, rules: RuleBook = None, possible: bool = True, **constraints: Any
    ) -> Request:
        """The rows as codes, and the rules compiled for them."""
        frame = self.frame(rows)
        read = read_rules(self.encoder.columns_, frame, self.names, rules, **constraints)
        return Request(
            frame, self.model, self.encoder, read, self.sample, self.prototypes.codes, possible, self.cache
        )

    def _others(self, robust: Iterable[Any] | None, frame: pd.DataFrame) -> list[Model]:
        if robust is None:
            return []
        if not isinstance(robust, list | tuple) or not robust:
            raise ValueError(f"robust must be a list of fitted models, as ils.refits makes, not {robust!r}.")
        used = frame[[name for name in self.names if name in frame.columns]]
        first = self.model if isinstance(self.model, AdaptedModel) else adapt(self, used)
        return [first.like(model) for model in robust]

    def _problem(
        self,
        request: Request,
        models: list[Model],
        target: Any,
        threshold: Any,
        max_changes: int | None = None,
        objective: Objective = "fewest",
    ) -> tuple[Problem, np.ndarray]:
        """A query for each row, and the model's prediction for it."""
        codes, everyone = request.codes, np.arange(len(request.codes))
        subjects = [
            Subject(model, self.encoder, request.for_model(model), codes, self.sample) for model in models
        ]
        oracle = choose_oracle(subjects)
        if (predicted := oracle.predicted) is None:
            predicted = self.model.predict(request.frame) if len(codes) else everyone
        if self.model.is_regressor:
            goal = read_range(target, threshold, self.prototypes.edges, predicted)
        else:
            goal = read_classes(target, threshold, self.classes_, predicted)
        problem = Problem(
            oracle=oracle,
            target=goal,
            actions=request.actions,
            relations=request.relations,
            guide=self.guide,
            prototypes=self.prototypes,
            max_changes=codes.shape[1] if max_changes is None else max_changes,
            objective=objective,
            tick=lambda _: None,
            row=everyone,
            original=codes,
            start=request.start,
            free=request.free,
            least=np.zeros(len(codes), dtype=int),
            taken=np.zeros((len(codes), 0, codes.shape[1]), dtype=bool),
        )
        return problem, predicted

    def _reasons(
        self, request: Request, whole: Problem, rows: np.ndarray, predicted: np.ndarray, search: str
    ) -> Iterable[tuple[int, str]]:
        """To name the rule in a row's way, search once more without the limits."""
        if not len(rows):
            return
        lifted = request.relaxed() if request.actions.rules.has_limits and search != "paper" else None
        for part in chunks(len(rows), max(256, whole.start.shape[1]), 1 << 18):
            some, unlimited = rows[part], whole.starts(rows[:0])
            if lifted is not None:
                problem = lifted.applied_to(whole)[some]
                unlimited = _solve(problem, lifted.blocked[some], predicted[some], sparse.QUICK_STAGES, 1)[0]
            yield from zip(
                some.tolist(), reasons_for(whole[some], request.blocked[some], unlimited, search), strict=True
            )


def delegate[**P, R](method: Callable[Concatenate[Engine, P], R]) -> Callable[Concatenate[Any, P], R]:
    """An estimator's method that is its `engine_`'s, with the same signature and docstring."""

    @wraps(method)
    def forward(estimator: Any, /, *arguments: P.args, **named: P.kwargs) -> R:
        check_is_fitted(estimator, "engine_")
        return method(estimator.engine_, *arguments, **named)

    return forward


def _solve(
    problem: Problem, blocked: np.ndarray, predicted: np.ndarray, stages: Sequence[Stage], n: int
) -> tuple[Candidates, np.ndarray]:
    """Answers sorted by query, and each query's proven floor. A start that is a hit is its own answer."""
    starts = problem.starts(np.arange(len(problem)))
    floors = problem.counts(starts).astype(float)
    possible = ~blocked.any(axis=1) & (floors <= problem.max_changes)
    done = problem.target.accepts(predicted, problem.row)
    is_plain = not problem.relations and not isinstance(problem.oracle, EnsembleOracle)
    unsure = possible & ((done & (not is_plain)) | (floors > 0) | (problem.target.threshold is not None))
    done[unsure] = problem.hits(starts[unsure])
    found = starts[possible & done]
    if problem.max_changes and len(query := np.flatnonzero(possible & ~done)):
        solved, floors[query] = alternatives(problem[query], stages, n)
        found += Candidates(query[solved.query], solved.codes)
    return found[np.argsort(found.query, kind="stable")], floors


def _stages(max_changes: Any, n: Any, search: Any, objective: Any, least_gain: float) -> Sequence[Stage]:
    if search not in ("sparse", "paper"):
        raise unknown_name("search", search, ("sparse", "paper"), "search")
    if objective not in ("fewest", "cost"):
        raise unknown_name("objective", objective, ("fewest", "cost"), "objective")
    if not (isinstance(n, Integral) and int(n) >= 1):
        raise ValueError(f"n must be a whole number, 1 or more, not {n!r}.")
    if max_changes is not None and not (isinstance(max_changes, Integral) and int(max_changes) >= 0):
        raise ValueError(f"max_changes must be a whole number, zero or more, not {max_changes!r}.")
    if search == "paper" and objective == "cost":
        raise ValueError('Algorithm 4 has no objective, so objective="cost" needs search="sparse".')
    if search == "paper":
        return [partial(paper.descend, least_gain=least_gain)]
    return cheapest.STAGES if objective == "cost" else sparse.STAGES
