"""From a folder of records to its CSV files, tables, figures and page."""

import os
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from ils._tabular.spreadsheet import csv_text
from ilsbench.scripts.records import is_run, multirun_jobs, read_run
from ilsbench.scripts.report import multirun
from ilsbench.scripts.report.claims.evidence import as_published, with_our_settings, with_paper_settings
from ilsbench.scripts.report.claims.findings import RULE, overall
from ilsbench.scripts.report.claims.paper import CLAIMS, part_name
from ilsbench.scripts.report.data.exports import exports
from ilsbench.scripts.report.data.results import Results
from ilsbench.scripts.report.exhibits import Exhibit, Section, exhibits
from ilsbench.scripts.report.exhibits.coverage import LEFT_OUT, Notice, checksum_note, notices
from ilsbench.scripts.report.render.canvas import Picture, house_style
from ilsbench.scripts.report.render.output import PAGE, figure_files, table_files, write_files
from ilsbench.scripts.report.render.page import page
from ilsbench.scripts.report.render.table import Table


def build_report(folder: str | os.PathLike[str]) -> Path:
    """Write one run's report into its folder, and return the path of the page."""
    results = Results(read_run(folder))
    sections, warnings = exhibits(results), notices(results)
    sides = [with_paper_settings(results), with_our_settings(results), as_published(results.settings)]
    claims = {"claims": CLAIMS, "sides": sides, "rule": RULE, "overall": overall, "part_name": part_name}
    html = page(
        "run.html",
        results=results,
        sections=sections,
        Section=Section,
        notices=warnings,
        checksum_note=checksum_note(results),
        **claims,
    )
    return _write(Path(folder), exports(results), list(chain(*sections.values())), warnings, html)


def build_reports(folder: str | os.PathLike[str]) -> list[Path]:
    """Report on a run, on a multirun, or on each of those that the folder holds. Return the pages."""
    folder = Path(folder)
    inside = [folder] if _has_report(folder) else sorted(filter(_has_report, folder.iterdir()))
    if not inside:
        raise FileNotFoundError(f"There is no run in {folder}. `ils-reproduce output={folder}` writes one.")
    return [_build_multirun(each) if multirun_jobs(each) else build_report(each) for each in inside]


def _has_report(folder: Path) -> bool:
    return is_run(folder) or bool(multirun_jobs(folder))


def _build_multirun(folder: Path) -> Path:
    jobs = multirun.read_jobs(folder)
    for job in jobs:
        if job.started:
            build_report(folder / job.folder)
    with house_style():
        shown: list[Exhibit] = [*multirun.tables(jobs), *multirun.curves(jobs)]
    warnings = multirun.job_notices(jobs)
    html = page("jobs.html", jobs=jobs, exhibits=shown, notices=warnings)
    return _write(folder, multirun.job_exports(jobs), shown, warnings, html)


def _write(
    folder: Path,
    frames: Mapping[str, pd.DataFrame],
    shown: Sequence[Exhibit],
    warnings: Sequence[Notice],
    html: str,
) -> Path:
    files = {name: csv_text(frame).encode() for name, frame in frames.items()}
    files |= table_files(
        (each for each in shown if isinstance(each, Table)),
        [str(notice) for notice in warnings if not notice.title.startswith(LEFT_OUT)],
    )
    files |= figure_files(each for each in shown if isinstance(each, Picture))
    write_files(folder, files | {PAGE: html.encode()})
    return folder / PAGE
