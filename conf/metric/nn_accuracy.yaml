_target_: ilsbench.metrics.nn_accuracy.score
title: NN accuracy
higher_is_better: true
digits: 3
interval: corrected
holds_out: true
folds: 5
hidden: 100
batch_size: 200
penalty: 0.0001
learning_rate: 0.02
epochs: 25
min_steps: 100
max_steps: 7000
