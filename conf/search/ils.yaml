# Algorithm 4 of the paper. counterfactual.clusters sets how many centroids it chooses among.
_target_: ilsbench.baselines.peers.LatentSearch
search: paper
# It stops when no step gains this share of the squared distance at the start.
least_gain: 0.0001
