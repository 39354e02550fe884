"""The verdicts on the paper's claims, and their evidence. A run without its datasets has neither."""

from collections.abc import Iterator
from dataclasses import replace

from ilsbench.scripts.report.claims.evidence import with_our_settings, with_paper_settings
from ilsbench.scripts.report.claims.findings import RULE, overall
from ilsbench.scripts.report.claims.paper import CLAIMS, part_name
from ilsbench.scripts.report.data.results import Results
from ilsbench.scripts.report.exhibits import Section, exhibit
from ilsbench.scripts.report.render.table import Entry, Panel, Row, Table


@exhibit(Section.CLAIMS, 1)
def verdict_tables(results: Results) -> Iterator[Table]:
    if not results.paper_datasets:
        return
    sides = with_paper_settings(results), with_our_settings(results)
    rows, evidence = [], []
    for number, claim in enumerate(CLAIMS, 1):
        findings = [claim.findings(side) for side in sides]
        rows.append(
            Row(
                [f"{number}. {claim.text}"],
                [Entry(overall(each.verdict for each in own)) for own in findings],
            )
        )
        for at, part in enumerate(claim.parts):
            name = part_name(number, at)
            rows.append(
                Row(
                    [f"{name}. {part.rule}"],
                    [Entry(own[at].verdict, remark=own[at].summary) for own in findings],
                )
            )
            for side, own in zip(sides, findings, strict=True):
                if panel := own[at].panel:
                    evidence.append(replace(panel, title=f"{name}. {side.title}: {panel.title}"))
    note = "The counts are those of the table of evidence, out of the datasets that have an interval."
    yield Table(
        "verdicts",
        "The paper's claims",
        [Panel("", ["Claim"], [side.title for side in sides], rows)],
        [RULE, note],
    )
    yield Table("evidence", "The evidence for each part", evidence, [RULE])
