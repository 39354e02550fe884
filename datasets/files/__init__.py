"""The one reader of users' CSV, TSV, Parquet and xlsx files."""

from ilsbench.datasets.files.rows import Rows, read_rows
from ilsbench.datasets.files.training import TrainingTable, read_training_table
from ilsbench.datasets.files.units import Unit

__all__ = ["Rows", "TrainingTable", "Unit", "read_rows", "read_training_table"]
