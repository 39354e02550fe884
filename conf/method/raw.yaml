# The encoded features themselves: one cell for each dataset and seed, with no k.
_target_: ilsbench.baselines.raw.RawFeatures
reduces: false
