_target_: ilsbench.metrics.svm_accuracy.score
title: SVM accuracy
higher_is_better: true
digits: 3
interval: corrected
holds_out: true
folds: 5
landmarks: 100
C: 1.0
