"""How datasets and methods are named and ordered."""

from collections.abc import Iterable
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
    "nca": "NCA",
    "lda": "LDA",
    "raw": "Raw features",
}
WITH_PAPER_SETTINGS = {"ils": "ils_paper", "vae": "vae_paper"}
# It keeps every distance, since it reduces nothing. So it is what others are measured by, and no rival.
REFERENCE = "raw"

# In the order of the paper's tables.
OPENML_IDS = {
    "credit": 31,
    "adult": 1590,
    "cover": 1596,
    "clean1": 40665,
    "clean2": 1116,
    "isolet": 300,
    "madelon": 1485,
    "sonar": 40,
    "soybean": 42,
    "anneal": 2,
    "mnist": 554,
    "fashion": 40996,
}
PAPER_DATASETS = tuple(OPENML_IDS)

ACCURACIES = ("knn_accuracy", "svm_accuracy", "nn_accuracy")
MEAN_ACCURACY = "mean_accuracy"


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


def in_order(names: Iterable[str], known: Iterable[str]) -> list[str]:
    """The distinct names: first those in `known`, in its order, then the others alphabetically."""
    present = set(names)
    first = [name for name in dict.fromkeys(known) if name in present]
    return first + sorted(present.difference(first))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
