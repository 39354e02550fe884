_target_: ilsbench.metrics.knn_accuracy.on_test_rows
title: KNN accuracy on the test rows
higher_is_better: true
digits: 3
interval: corrected
holds_out: true
neighbours: 5
