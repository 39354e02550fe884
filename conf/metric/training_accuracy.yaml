# What the paper's Algorithm 2 chooses k by.
_target_: ilsbench.metrics.knn_accuracy.on_training_rows
title: KNN accuracy on its own training rows
higher_is_better: true
digits: 3
interval: corrected
holds_out: true
neighbours: 5
