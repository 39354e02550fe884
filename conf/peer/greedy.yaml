_target_: ilsbench.baselines.greedy_scan.GreedyScan
grid: 20
max_changes: 30
max_rows: 30
