_target_: ilsbench.baselines.peers.LatentSearch
search: sparse
