"""From a folder of records to its CSV files, tables, figures and page."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ils._tabular.spreadsheet import csv_text
from ilsbench.scripts.records import is_run, multirun_jobs, read_run
from ilsbench.scripts.report import counterfactual_figures, counterfactual_tables, jobs, page, space_tables
from ilsbench.scripts.report.canvas import Picture, house_style
from ilsbench.scripts.report.coverage import cost_table, notices, provenance_table, unfinished_table
from ilsbench.scripts.report.curves import method_curves
from ilsbench.scripts.report.differences import differences_table
from ilsbench.scripts.report.exports import exports
from ilsbench.scripts.report.output import PAGE, figure_files, table_files, write_files
from ilsbench.scripts.report.results import Results
from ilsbench.scripts.report.table import Table
from ilsbench.scripts.report.verdicts import verdicts_table

_TABLES = (
    verdicts_table,
    differences_table,
    space_tables.datasets_table,
    space_tables.quality_table,
    space_tables.accuracy_table,
    space_tables.variants_table,
    space_tables.vae_table,
    space_tables.label_weight_table,
    counterfactual_tables.examples_table,
    counterfactual_tables.searches_table,
    counterfactual_tables.peers_table,
    unfinished_table,
    cost_table,
    provenance_table,
)


def build_report(folder: str | os.PathLike[str]) -> Path:
    """Write one run's report into its folder, and return the path of the page."""
    results = Results(read_run(folder))
    tables = [table for make in _TABLES if (table := make(results))]
    with house_style():
        curves = method_curves(results.scores["embedding"])
        others = counterfactual_figures.pictures(results)
    html = page.run_page(results, tables, curves, others)
    warnings = [str(notice) for notice in notices(results)]
    pictures = [*page.lead_curves(curves), *curves, *others]
    return _write(Path(folder), exports(results), tables, warnings, pictures, html)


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
    found = jobs.read_jobs(folder)
    for job in found:
        if job.started:
            build_report(folder / job.folder)
    tables = jobs.tables(found)
    with house_style():
        curves = jobs.curves(found)
    warnings = [str(notice) for notice in jobs.job_notices(found)]
    return _write(
        folder, jobs.job_exports(found), tables, warnings, curves, page.jobs_page(found, tables, curves)
    )


def _write(
    folder: Path,
    frames: Mapping[str, pd.DataFrame],
    tables: Sequence[Table],
    warnings: Sequence[str],
    pictures: Sequence[Picture],
    html: str,
) -> Path:
    files = {name: csv_text(frame).encode() for name, frame in frames.items()}
    write_files(
        folder, files | table_files(tables, warnings) | figure_files(pictures) | {PAGE: html.encode()}
    )
    return folder / PAGE
