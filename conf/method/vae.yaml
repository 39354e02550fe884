_target_: ilsbench.baselines.vae.VAEEmbedding
learning_rate: 0.003
batch_size: 128
epochs: 12
# A small table gets more epochs, to reach this many steps.
min_steps: 1000
kl_warm_up: 0.3
patience: null
variance: fitted
device: cpu
