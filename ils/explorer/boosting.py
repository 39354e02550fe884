"""The black box that `ils explore` trains when the user brings only a table."""

from pathlib import Path

import numpy as np
import pandas as pd
import xgboost

from ils._tabular.encoding import TableEncoder
from ils.explorer.cache import Arrays, cached
from ils.explorer.state import check_classes, sample_rows

_SETTINGS = {"objective": "multi:softprob", "max_depth": 4, "eta": 0.15, "seed": 0}
_ROUNDS = 80
_MAX_ROWS = 200_000


class BoostedTrees:
    """XGBoost on a raw table. It is trained on four fifths of each class, and scored on the rest."""

    def __init__(self, frame: pd.DataFrame, target: pd.Series, cache: bool = True) -> None:
        labels, classes = pd.factorize(target, sort=True)
        if (labels < 0).any():
            raise ValueError(f"The target {target.name!r} has missing values.")
        check_classes(len(classes))
        self.classes_, self.feature_names_in_ = np.asarray(classes), frame.columns
        # The reader has left out what it should, and the user's flags have had the last word.
        self._encoder = TableEncoder(ignore=[]).fit(frame)
        rows = np.random.default_rng(0).permutation(sample_rows(len(frame), _MAX_ROWS))
        codes, labels = self._encoder.codes(frame.iloc[rows]), labels[rows]
        held_out = pd.Series(labels).groupby(labels).cumcount().to_numpy() % 5 == 4
        types = ["c" if column.kind == "category" else "q" for column in self._encoder.columns_]

        def train() -> Arrays:
            data = xgboost.DMatrix(
                codes[~held_out], labels[~held_out], feature_types=types, enable_categorical=True
            )
            booster = xgboost.train({**_SETTINGS, "num_class": len(classes)}, data, _ROUNDS)
            return {"booster": np.frombuffer(booster.save_raw("ubj"), dtype=np.uint8)}

        inputs = [Path(__file__).read_bytes(), xgboost.__version__, codes, labels, types, len(classes)]
        stored = cached("xgboost", inputs, train, cache)
        self._booster = xgboost.Booster(model_file=bytearray(stored["booster"]))
        self.description = f"XGBoost for “{target.name}”"
        if held_out.any():
            predicted = self._booster.inplace_predict(codes[held_out]).argmax(axis=1)
            self.description += f", right on {(predicted == labels[held_out]).mean():.0%} of held-out rows"

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        return self._booster.inplace_predict(self._encoder.codes(frame))

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return self.classes_[self.predict_proba(frame).argmax(axis=1)]
