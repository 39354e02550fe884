_target_: ilsbench.baselines.peers.SpheresOnTable
points: 2000
first_radius: 0.1
shrink: 10
max_layers: 200
max_rows: 30
