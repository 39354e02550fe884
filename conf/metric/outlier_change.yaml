_target_: ilsbench.metrics.outlier_change.score
title: Outlier change
higher_is_better: false
digits: 4
# The defaults of scikit-learn's LocalOutlierFactor.
neighbours: 20
threshold: 1.5
