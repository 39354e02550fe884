_target_: sklearn.neighbors.NeighborhoodComponentsAnalysis
supervised: true
