# The library's defaults.
_target_: ilsbench.baselines.trimap.TriMap
n_inliers: 12
n_outliers: 4
n_random: 3
lr: 0.1
n_iters: 400
