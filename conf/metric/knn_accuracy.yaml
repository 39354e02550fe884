_target_: ilsbench.metrics.knn_accuracy.score
title: KNN accuracy
higher_is_better: true
digits: 3
interval: corrected
holds_out: true
folds: 5
neighbours: 5
