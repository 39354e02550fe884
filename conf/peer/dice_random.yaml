_target_: ilsbench.baselines.dice.Dice
method: random
# A row that needs more model calls counts as failed.
max_calls: 5000
max_rows: 30
