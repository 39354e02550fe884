_target_: ilsbench.baselines.dice.Dice
method: random
max_rows: 30
