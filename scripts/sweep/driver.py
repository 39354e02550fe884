"""Runs a command's jobs: computes the cells that have no record, and writes the report."""

import hashlib
import re
import sys
from collections import Counter, defaultdict
from contextlib import closing, suppress
from pathlib import Path

from ils._utils.extras import require
from ils._utils.progress import ProgressBar
from ilsbench.scripts import records
from ilsbench.scripts.commands.terminal import printable
from ilsbench.scripts.records import Record
from ilsbench.scripts.sweep.config import Job, Settings
from ilsbench.scripts.sweep.dispatch import Executor, dispatch
from ilsbench.scripts.sweep.journal import Journal, locked, write_index
from ilsbench.scripts.sweep.local import LocalExecutor
from ilsbench.scripts.sweep.plan import Plan, plan_jobs
from ilsbench.scripts.sweep.provenance import command_text, without_paths
from ilsbench.scripts.sweep.survey import Surveyor
from ilsbench.scripts.sweep.work import Work
lazy from ilsbench.scripts.report.build import build_reports
lazy from ilsbench.scripts.sweep.cluster import DaskExecutor

NAME_LENGTH = 100


def output_of(job: Job) -> Path:
    given = job.settings["output"]
    return Path("results", job.experiment) if given is None else Path(str(given)).expanduser()


class Driver:
    """One command. Its jobs share warm children, and each other's records."""

    def __init__(self, jobs: list[Job], flags: list[str], arguments: list[str], multirun: bool) -> None:
        self.flags, self.arguments, self.multirun = flags, arguments, multirun
        # Every job is planned before any starts, so that a mistake in the last one fails at once.
        self.outputs: dict[Path, list[Plan]] = defaultdict(list)
        for plan in plan_jobs(jobs, Surveyor()):
            self.outputs[output_of(plan.job)].append(plan)
        # The datasets with a cell that was not skipped, and why a requested one had a cell skipped.
        self.scored: set[str] = set()
        self.skipped: dict[str, str] = {}
        self.executor: Executor | None = None
        self.executor_settings: object = None
        self.computed: set[str] = set()
        self.failures: list[Record] = []

    def run(self) -> None:
        for output, planned in self.outputs.items():
            with locked(output):
                try:
                    self._run_jobs(output, planned)
                finally:
                    self._close_executor()
                if any(plan.job.settings["report"] for plan in planned):
                    print(*build_reports(output), sep="\n")
        for name, reason in self.skipped.items():
            if name not in self.scored:
                raise ValueError(f"The dataset {name} got no cell: all were skipped, since {reason}.")

    def _run_jobs(self, output: Path, planned: list[Plan]) -> None:
        folders = [output / _folder_name(plan.job) if self.multirun else output for plan in planned]
        known = _finished_records(output, folders)
        for folder, plan in zip(folders, planned, strict=True):
            folder.mkdir(exist_ok=True)
            command = command_text([*self.flags, *plan.job.overrides])
            cells = [work.cell for work in plan.works]
            write_index(
                folder / records.PLAN, records.plan_text(plan.job.experiment, command, cells, plan.reporting)
            )
        # The folder describes its last command. An earlier one's records stay, and are reused.
        if self.multirun:
            command = command_text([*self.flags, "-m", *self.arguments])
            names = [folder.name for folder in folders]
            write_index(output / records.MULTIRUN, records.multirun_text(command, names))
        (output / (records.PLAN if self.multirun else records.MULTIRUN)).unlink(missing_ok=True)

        for folder, plan in zip(folders, planned, strict=True):
            with closing(Journal(folder)) as journal:
                self._run_job(folder, plan.job, plan.works, journal, known)
            self._tally(folder, plan.requested)

    def _run_job(
        self, folder: Path, job: Job, works: list[Work], journal: Journal, known: dict[str, Record]
    ) -> None:
        own = records.latest_records(folder)
        missing = []
        for work in works:
            cell = work.cell
            is_named = {cell.task, cell.dataset, cell.method} & set(job.settings["rerun"])
            if (is_named and cell.key not in self.computed) or cell.key not in known:
                missing.append(work)
            elif cell.key not in own or own[cell.key].failed or cell.key in self.computed:
                journal.append(known[cell.key])
        recorded = len(works) - len(missing)
        print(f"{folder}: {len(works)} cells, {recorded} recorded, {len(missing)} to run", file=sys.stderr)

        for work in missing:
            if work.problem:
                self.failures.append(work.record("error", work.problem))
                journal.append(self.failures[-1])
        if runnable := [work for work in missing if not work.problem]:
            executor = self._executor(job.settings)
            ended = len(works) - len(runnable)
            with ProgressBar(total=len(works), initial=ended, unit="cell", miniters=0) as bar:
                for record in dispatch(runnable, executor):
                    if record is not None:
                        journal.append(record)
                        self._note(record, known, bar)
                    bar.update(record is not None)

    def _tally(self, folder: Path, requested: list[str]) -> None:
        ended = records.read_run(folder).records
        outcomes = Counter(record.outcome for record in ended)
        print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()), file=sys.stderr)
        for record in ended:
            if record.outcome != "skipped":
                self.scored.add(record.dataset)
            elif record.dataset in requested:
                self.skipped.setdefault(record.dataset, record.message)

    def _note(self, record: Record, known: dict[str, Record], bar: ProgressBar) -> None:
        bar.set_postfix_str(printable(record.label), refresh=False)
        if record.failed:
            self.failures.append(record)
            bar.write(printable(f"{record.outcome}: {record.label}: {record.message}"), file=sys.stderr)
        else:
            known[record.key] = record
            self.computed.add(record.key)

    def _executor(self, settings: Settings) -> Executor:
        chosen, threads = settings["executor"], settings["threads"]
        if self.executor is None or self.executor_settings != (chosen, threads):
            self._close_executor()
            if chosen["name"] == "dask":
                require("cluster", "distributed")
                self.executor = DaskExecutor(chosen["address"], chosen["wait_seconds"])
            else:
                self.executor = LocalExecutor(chosen["workers"], threads)
            self.executor_settings = chosen, threads
        return self.executor

    def _close_executor(self) -> None:
        if self.executor is not None:
            self.executor.close()
            self.executor = None


def _finished_records(output: Path, folders: list[Path]) -> dict[str, Record]:
    """Return the records of the last command and of the jobs' own folders, which prevail."""
    earlier = [output]
    # A damaged index is about to be written again.
    with suppress(ValueError):
        earlier += records.multirun_jobs(output)
    return {
        key: record
        for folder in [*earlier, *folders]
        for key, record in records.latest_records(folder).items()
        if not record.failed
    }


def _folder_name(job: Job) -> str:
    """Name a job after its swept values, with a digest if they had to be changed to make a file name."""
    swept = ",".join(job.swept) or "default"
    name = re.sub(r"[^\w.,=+-]", "_", ",".join(without_paths(job.swept)) or swept)[:NAME_LENGTH]
    return name if name == swept else f"{name}-{hashlib.sha256(swept.encode()).hexdigest()[:6]}"
