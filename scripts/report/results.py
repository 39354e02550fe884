"""A run's records, arranged for the tables, figures and verdicts."""

from collections import defaultdict
from typing import Any

from ilsbench.scripts.records import Cell, Record, Run
from ilsbench.scripts.report import published
from ilsbench.scripts.report.names import Entrant, in_order
from ilsbench.scripts.report.scores import PAPER_DATASETS, Scores


class Results:
    """`scores[task]` holds a task's scores. Nothing here depends on the order in which cells finished."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.records = sorted(run.records, key=cell_key)
        self.missing = sorted(run.missing, key=cell_key)
        self.failed = [record for record in self.records if record.failed]
        self.scores: dict[str, Scores] = defaultdict(Scores)
        for record in self.records:
            values = record.scores if record.outcome == "done" else {}
            self.scores[record.task].add(
                record.dataset, entrant_of(record), values, record.k, record.seed, record.outcome
            )
        for cell in self.missing:
            self.scores[cell.task].add(cell.dataset, entrant_of(cell), {}, outcome="not run")

    def done(self, task: str, dataset: str | None = None) -> list[Record]:
        return [
            record
            for record in self.records
            if record.task == task and record.outcome == "done" and dataset in (None, record.dataset)
        ]

    def details(self, task: str, dataset: str) -> dict[Entrant, dict[str, Any]]:
        """The details of each method's main variant at the first seed, so that all saw the same rows."""
        records = self.done(task, dataset)
        seed = min((record.seed for record in records), default=0)
        first = {entrant_of(record): record.details for record in records if record.seed == seed}
        return {entrant: first[entrant] for entrant in self.scores[task].main.values() if entrant in first}

    def facts(self, dataset: str) -> dict[str, Any]:
        """The counts of Table 1, or nothing if no embedding of the dataset has finished."""
        return next((record.details for record in self.done("embedding", dataset)), {})

    @property
    def showcase(self) -> tuple[str, dict[Entrant, dict[str, Any]]]:
        """The table behind Table 4 and Figures 1 and 3, and its details: adult, or else the narrowest."""
        widths = {
            r.dataset: len(r.details["columns"])
            for r in self.done("counterfactual")
            if "columns" in r.details
        }
        dataset = min(widths, key=lambda name: (name != "adult", widths[name]), default="")
        return dataset, self.details("counterfactual", dataset)

    @property
    def datasets(self) -> list[str]:
        return in_order((cell.dataset for cell in (*self.records, *self.missing)), PAPER_DATASETS)

    @property
    def has_paper_datasets(self) -> bool:
        return any(record.dataset in PAPER_DATASETS and record.scores for record in self.records)

    @property
    def row_caps(self) -> dict[str, int]:
        """`max_rows` for each dataset that it cut."""
        return {record.dataset: cap for record in self.records if (cap := record.config.get("max_rows"))}

    @property
    def image_datasets(self) -> frozenset[str]:
        own = {
            record.dataset for record in self.records if record.config.get("dataset", {}).get("image_shape")
        }
        return published.IMAGE_DATASETS | own


def entrant_of(cell: Cell) -> Entrant:
    return Entrant(cell.method, cell.variant)


def cell_key(cell: Cell) -> tuple[str, str, str, str, int, int]:
    return cell.task, cell.dataset, cell.method, cell.variant, cell.k or 0, cell.seed
