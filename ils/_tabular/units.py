"""How a column's numbers are written."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Unit:
    """How a file wrote a column's numbers, and so how the explorer shows them.

    Parameters
    ----------
    prefix, suffix : str
        What stands before and after the digits, such as "$" or " kg".
    decimals : int
        The fewest digits to show after the decimal point.
    thousands : bool
        Whether commas part the digits into groups of three.
    scale : float
        What is written is the value times this: 100 for per cent.

    Examples
    --------
    >>> units = {"amount": Unit("$", decimals=2, thousands=True), "rate": Unit(suffix="%", scale=100)}
    """

    prefix: str = ""
    suffix: str = ""
    decimals: int = 0
    thousands: bool = False
    scale: float | Decimal = 1.0
