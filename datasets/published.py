"""What the paper's datasets are known to be. It imports nothing heavy, so that a report starts fast."""

from collections.abc import Iterable
from typing import NamedTuple


class Shape(NamedTuple):
    """A dataset's size. Neither its target nor the `identifiers`, which a copy may lack, are features."""

    rows: int
    features: int
    identifiers: tuple[str, ...] = ()

    def mismatch(self, rows: int, columns: Iterable[str]) -> str:
        """Say how a table, with its target among `columns`, differs; nothing if it does not."""
        features = sum(column not in self.identifiers for column in columns) - 1
        if (rows, features) == (self.rows, self.features):
            return ""
        return f"has {rows} rows and {features} features, not {self.rows} and {self.features}"


_MUSK_NAMES = ("molecule_name", "conformation_name", "ID")
# By OpenML id.
SHAPES = {
    2: Shape(898, 38),  # anneal
    31: Shape(1000, 20),  # credit
    40: Shape(208, 60),  # sonar
    42: Shape(683, 35),  # soybean
    300: Shape(7797, 617),  # isolet
    554: Shape(70_000, 784),  # mnist
    1116: Shape(6598, 166, _MUSK_NAMES),  # clean2
    1485: Shape(2600, 500),  # madelon
    1590: Shape(48_842, 14),  # adult
    1596: Shape(581_012, 54),  # cover
    40665: Shape(476, 166, _MUSK_NAMES),  # clean1
    40945: Shape(1309, 13),  # titanic
    40996: Shape(70_000, 784),  # fashion
}

# As in results/published. A second one is that of the view on which Table 5 explains.
CHECKSUMS = {
    "adult": {"a5f5640ac3f8a5c9", "08067a1bd585681e"},
    "anneal": {"c9a8cc94e9b7c0ac"},
    "clean1": {"bcd087a4bad4ad40"},
    "clean2": {"78772e94caae6d39"},
    "cover": {"55d586ae7fc6681d"},
    "credit": {"3889c781b3b4b772"},
    "fashion": {"a88f8b02a8aa002b"},
    "isolet": {"b6357cb5da4d4d6c"},
    "madelon": {"e9e57e7384740f7b"},
    "mnist": {"9d5feafa239ac9d1", "df9b6a2c6aeb174d"},
    "sonar": {"38040c95157e14f5"},
    "soybean": {"fa9ae9f9558c8744"},
}


def is_published(dataset: str, checksum: str) -> bool | None:
    """Say whether a record's data is that of the published run.

    Parameters
    ----------
    dataset, checksum : str
        The record's fields of those names.

    Returns
    -------
    bool or None
        None if the published run has no such dataset, or the record has no data.

    Examples
    --------
    >>> is_published("sonar", "38040c95157e14f5")
    True
    """
    return checksum in CHECKSUMS[dataset] if checksum and dataset in CHECKSUMS else None
