"""The verdicts as a table, for the files beside the page."""

from ilsbench.scripts.report.claims import CLAIMS
from ilsbench.scripts.report.evidence import RULE, with_our_settings, with_paper_settings
from ilsbench.scripts.report.results import Results
from ilsbench.scripts.report.table import Entry, Panel, Row, Table


def verdicts_table(results: Results) -> Table:
    sides = with_paper_settings(results), with_our_settings(results)
    rows = [
        Row(
            [f"{number}. {claim.text}"],
            [
                Entry(claim.verdict(side), remark="; ".join(found.summary for found in claim.findings(side)))
                for side in sides
            ],
        )
        for number, claim in enumerate(CLAIMS, 1)
    ]
    parts = [f"Claim {n}: {' '.join(part.rule for part in claim.parts)}" for n, claim in enumerate(CLAIMS, 1)]
    panel = Panel("", ["Claim"], [side.title for side in sides], rows)
    return Table("verdicts", "The paper's claims", [panel], [RULE, *parts])
