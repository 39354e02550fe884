_target_: ilsbench.baselines.peers.SparseSearch
