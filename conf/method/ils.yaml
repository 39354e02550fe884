_target_: ils.ILS
sigma: scale
solver: lbfgs
device: cpu
