"""How methods and metrics are named, ordered and printed."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

DEFAULT = "default"

# In the order of the paper's columns. Any other method follows these, under its own name.
METHODS = {
    "ils": "ILS",
    "vae": "VAE",
    "pca": "PCA",
    "umap": "UMAP",
    "trimap": "TriMap",
    "ils_sparse": "ILS sparse",
    "dice_random": "DiCE random",
    "dice_genetic": "DiCE genetic",
    "greedy": "Greedy scan",
    "gd": "GD",
    "gsg": "GSG",
    "ils_paper": "ILS paper",
    "vae_paper": "VAE paper",
}
WITH_PAPER_SETTINGS = {"ils": "ils_paper", "vae": "vae_paper"}


class Entrant(NamedTuple):
    """A method with one choice of settings."""

    method: str
    variant: str = DEFAULT

    @property
    def name(self) -> str:
        return METHODS.get(self.method, self.method)

    @property
    def label(self) -> str:
        return self.name if self.variant == DEFAULT else f"{self.name} ({self.variant})"


@dataclass(frozen=True)
class Metric:
    """A score's title, whether more is better (1), worse (-1) or neither (0), and its printed digits."""

    title: str
    sign: int
    digits: int
    significant: bool = False

    def text(self, value: float) -> str:
        return f"{value:,.{self.decimals(value)}f}"

    def decimals(self, value: float) -> int:
        if self.significant and value:
            return max(0, self.digits - 1 - math.floor(math.log10(abs(value))))
        return self.digits

    def merit(self, value: float) -> float:
        """The value as printed, signed so that more is better. Values that print alike are equal."""
        return self.sign * round(value, self.decimals(value))


METRICS = {
    "triplet_accuracy": Metric("Triplet accuracy", 1, 4),
    "heldout_triplet_accuracy": Metric("Held-out triplet accuracy", 1, 4),
    "outlier_change": Metric("Outlier change", -1, 4),
    "knn_accuracy": Metric("KNN accuracy", 1, 3),
    "svm_accuracy": Metric("SVM accuracy", 1, 3),
    "nn_accuracy": Metric("NN accuracy", 1, 3),
    "fit_seconds": Metric("Seconds to fit", -1, 2, significant=True),
    "knn_accuracy_without": Metric("Without labels", 1, 3),
    "knn_accuracy_with": Metric("With labels", 1, 3),
    "d_dist": Metric("Distance (d_dist)", -1, 2),
    "d_count": Metric("Share of features changed (d_count)", -1, 4),
    "impl": Metric("Implausibility (impl)", -1, 2),
    "success": Metric("Success", 1, 3),
    "well_formed": Metric("Possible rows (well_formed)", 1, 3),
    "seconds_per_row": Metric("Seconds a row", -1, 2, significant=True),
    "continuous_share": Metric("Continuous share of the changes", 0, 2),
    "rows": Metric("Rows explained", 0, 0),
    "columns_changed": Metric("Columns changed", -1, 2),
    "l1": Metric("L1", -1, 3),
    "columns_changed_first30": Metric("Columns, first 30", -1, 2),
    "l1_first30": Metric("L1, first 30", -1, 3),
    "seconds_one_row": Metric("Seconds, one row", -1, 2, significant=True),
    "model_calls": Metric("Model calls", -1, 3, significant=True),
    "model_rows": Metric("Model rows", -1, 3, significant=True),
    "constraints_kept": Metric("Constraints kept", 1, 2),
}
ACCURACIES = ("knn_accuracy", "svm_accuracy", "nn_accuracy")


def in_order(names: Iterable[str], known: Iterable[str]) -> list[str]:
    """The distinct names: first those in `known`, in its order, then the others alphabetically."""
    present = set(names)
    first = [name for name in known if name in present]
    return first + sorted(present.difference(first))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
