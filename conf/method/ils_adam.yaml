# ils_paper with solver=adam, and that optimiser's own choices as settings.
_target_: ilsbench.baselines.adam_ils.AdamILS
sigma: 2
learning_rate: 0.001
batch_size: 4096
validation_share: 0.2
patience: 50
for_images:
  sigma: 1
