# The library's defaults.
_target_: ilsbench.baselines.umap.UMAP
n_neighbors: 15
min_dist: 0.1
n_epochs: null
compatibility_layout: true
