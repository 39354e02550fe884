# The paper's schedule, with a plain sum of squared errors.
_target_: ilsbench.baselines.vae.VAEEmbedding
learning_rate: 0.0001
batch_size: 4096
epochs: 1000
min_steps: 0
kl_warm_up: 0
patience: 5
variance: 0.5
device: cpu
