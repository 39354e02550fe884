_target_: ilsbench.metrics.triplet_accuracy.score
title: Triplet accuracy
higher_is_better: true
digits: 4
per_row: 5
at_least: 50000
