"""What the checks share: the small datasets, and the line that each prints."""

from dataclasses import dataclass

SMALL = ("credit", "clean1", "madelon", "sonar", "soybean", "anneal")


@dataclass(frozen=True)
class Check:
    what: str
    found: str
    published: str = ""
