_target_: ilsbench.baselines.dice.Dice
method: genetic
max_rows: 30
