"""DiCE (Mothilal, Sharma and Tan 2020), from dice-ml."""

import io
import random
import warnings
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy import dice_ml
lazy from raiutils.exceptions import UserConfigValidationException

from ils._utils.extras import require
from ilsbench.baselines.search import Setup

OUTCOME = "outcome of the model"


class _OutOfCalls(Exception):
    pass


class _Rationed:
    """A model that answers `left` more calls."""

    def __init__(self, model: Any) -> None:
        self._model, self.classes_, self.left = model, model.classes_, np.inf

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        self.left -= 1
        if self.left < 0:
            raise _OutOfCalls
        return self._model.predict_proba(rows)

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return self.predict_proba(rows).argmax(axis=1)


@dataclass
class Dice:
    """One counterfactual a row, with the library's defaults, its post-hoc sparsity included.

    Its genetic method draws rows until enough are in the target class, which with frozen columns can be
    never. So a row that has used `max_calls` model calls counts as failed.
    """

    method: str = "random"
    max_calls: int = 5000

    def fit(self, setup: Setup) -> None:
        require("peers", "dice_ml")
        self._seed, self._model = setup.seed, _Rationed(setup.model)
        self._numbers = setup.train.select_dtypes("number").columns.tolist()
        self._free = [name for name in setup.train if name not in setup.frozen] if setup.frozen else "all"
        table = pd.concat(
            [self._plain(setup.train), pd.Series(setup.labels, setup.train.index, name=OUTCOME)], axis=1
        )
        data = dice_ml.Data(dataframe=table, continuous_features=self._numbers, outcome_name=OUTCOME)
        self._dice = dice_ml.Dice(data, dice_ml.Model(self._model, backend="sklearn"), method=self.method)

    def explain(self, rows: pd.DataFrame, targets: np.ndarray) -> pd.DataFrame:
        rows = self._plain(rows)
        # It prints a progress bar and notes for each row, and pandas warns about how it builds frames.
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            answers = [self._explain_one(rows.iloc[[at]], int(target)) for at, target in enumerate(targets)]
        return pd.concat(answers, ignore_index=True)

    def _explain_one(self, row: pd.DataFrame, target: int) -> pd.DataFrame:
        # Only the random method takes a seed. Both draw from the global generators.
        random.seed(self._seed)
        np.random.seed(self._seed)
        self._model.left = self.max_calls
        try:
            found = self._dice.generate_counterfactuals(
                row, total_CFs=1, desired_class=target, features_to_vary=self._free
            ).cf_examples_list[0]
        except _OutOfCalls:
            return row
        except UserConfigValidationException as error:
            if "No counterfactuals found" not in str(error):
                raise
            return row
        answer = found.final_cfs_df if found.final_cfs_df_sparse is None else found.final_cfs_df_sparse
        answer = self._plain(answer[row.columns].iloc[:1]).astype(dict.fromkeys(self._numbers, float))
        # It holds numbers in float32, and that rounding is no change.
        own, given = row[self._numbers].to_numpy(float), answer[self._numbers].to_numpy()
        answer[self._numbers] = np.where(own.astype(np.float32) == given.astype(np.float32), own, given)
        return answer

    def _plain(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.astype({name: object for name in rows if name not in self._numbers})
