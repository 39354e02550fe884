"""What the driver sends to a child for one cell."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ilsbench.scripts.experiments import tasks
from ilsbench.scripts.records import Cell, Record
from ilsbench.scripts.sweep.provenance import hardware, versions, without_paths


@dataclass(frozen=True)
class Limits:
    threads: int = 1
    timeout: float | None = None
    warm_up_timeout: float | None = None
    memory_gb: float | None = None


@dataclass(frozen=True)
class Work:
    """A cell, and all that another machine needs to compute it."""

    cell: Cell
    # The module whose `run` computes it.
    module: str
    settings: dict[str, Any]
    dataset: dict[str, Any]
    max_rows: int | None
    checksum: str
    limits: Limits
    # Folders that hold the user's own modules.
    import_paths: tuple[str, ...] = ()
    # Why the cell fails without being computed: its dataset could not be downloaded.
    problem: str = ""
    # A digest of each of the user's own modules behind it.
    code: dict[str, str] = field(default_factory=dict)

    @property
    def timed(self) -> bool:
        return tasks()[self.cell.task].timed

    def record(self, outcome: str, message: str = "", **results: Any) -> Record:
        config = {
            "settings": self.settings,
            "dataset": self.dataset,
            "max_rows": self.max_rows,
            "threads": self.limits.threads,
            "code": self.code,
        }
        return Record(
            **asdict(self.cell),
            outcome=outcome,
            message=without_paths(message),
            config=without_paths(config),
            checksum=self.checksum,
            versions=versions(),
            hardware=hardware(),
            **results,
        )
