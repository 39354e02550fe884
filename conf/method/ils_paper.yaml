# The paper's sigma of 1 on [0, 1] data. Tables are encoded to [-1, 1] here, so theirs is 2.
_target_: ils.ILS
sigma: 2
solver: lbfgs
device: cpu
# Settings that replace those above on image datasets.
for_images:
  sigma: 1
