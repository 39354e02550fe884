"""From a run's records to its report.

`data` arranges the records, `statistics` compares them, `claims` judges the paper, `exhibits` makes each
table and figure, and `render` writes them.
"""
