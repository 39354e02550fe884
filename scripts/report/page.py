"""report.html: one file, with no script and no request."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ilsbench.scripts.report import evidence
from ilsbench.scripts.report.canvas import Picture
from ilsbench.scripts.report.claims import CLAIMS
from ilsbench.scripts.report.coverage import checksum_note, is_reduced, notices
from ilsbench.scripts.report.expectations import expectations
from ilsbench.scripts.report.jobs import Job, job_notices
from ilsbench.scripts.report.names import counted
from ilsbench.scripts.report.results import Results
from ilsbench.scripts.report.table import Table


def lead_curves(curves: Sequence[Picture]) -> list[Picture]:
    """The paper's Figure 2, which shows adult; in a run without adult, the first dataset."""
    first = sorted(curves, key=lambda picture: picture.title != "adult")[:1]
    return [replace(picture, name="figure2") for picture in first]


def run_page(
    results: Results, tables: Sequence[Table], curves: Sequence[Picture], others: Sequence[Picture]
) -> str:
    lead = [picture.title for picture in lead_curves(curves)]
    return _render(
        "run.html",
        results=results,
        notices=notices(results),
        checksum_note=checksum_note(results),
        reduced=is_reduced(results),
        claims=CLAIMS,
        rule=evidence.RULE,
        sides=[evidence.with_paper_settings(results), evidence.with_our_settings(results)],
        published=evidence.as_published(),
        expectations=expectations(results),
        tables={table.name: table for table in tables},
        curves=sorted(curves, key=lambda picture: picture.title not in lead),
        pictures={picture.name: picture for picture in others},
    )


def jobs_page(jobs: Sequence[Job], tables: Sequence[Table], curves: Sequence[Picture]) -> str:
    return _render("jobs.html", jobs=jobs, notices=job_notices(jobs), tables=tables, curves=curves)


def _render(template: str, **context: Any) -> str:
    environment = Environment(
        loader=PackageLoader("ilsbench.scripts.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["counted"] = counted
    return environment.get_template(template).render(context)
