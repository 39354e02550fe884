"""The one reader of users' CSV, TSV, Parquet and workbook files."""

# The process that opens a workbook is in this package too, and must start without pandas.
lazy from ils._tabular.units import Unit
lazy from ilsbench.datasets.files.rows import Rows, read_rows
lazy from ilsbench.datasets.files.training import TrainingTable, read_training_table

__all__ = ["Rows", "TrainingTable", "Unit", "read_rows", "read_training_table"]
