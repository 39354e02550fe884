# @package _global_
# All twelve datasets, cut short.
k: [2, 10, 30]
max_rows: 2000
timeout: 900
