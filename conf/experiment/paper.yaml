# @package _global_
# The paper at its own sizes, with our additions.
methods: [ils, pca, umap, trimap, vae, ils_paper, raw]
counterfactual:
  spaces: [ils, ils_paper]
small:
  extra_seeds: [1, 2, 3]
  variants:
    ils: [{sigma: 1}, {sigma: 2}, {sigma: 5}]
    ils_paper: [{solver: adam}]
    vae: [vae_paper]
