defaults:
  # Every file of dataset/, method/, metric/, search/ and peer/, under its own name: method.ils.sigma=2.
  # Also each task's settings, from its module in scripts/experiments: counterfactual.spaces=[ils,pca].
  - catalogue
  - _self_
  - executor: local
  - experiment: paper

tasks: [embedding, counterfactual, images, label_gain]
datasets: [credit, adult, cover, clean1, clean2, isolet, madelon, sonar, soybean, anneal, mnist, fashion]
methods: [ils, pca, umap, trimap, vae, raw]
# The scores of a space. heldout_NAME is NAME on the test rows.
metrics:
  - triplet_accuracy
  - heldout_triplet_accuracy
  - outlier_change
  - knn_accuracy
  - svm_accuracy
  - nn_accuracy
  - test_accuracy
  - training_accuracy
  - fit_seconds
searches: [ils, ils_sparse, gd, gsg]
k: [2, 3, 4, 5, 7, 10, 15, 20, 25, 30]
seeds: [0]
# A larger dataset is cut to a stratified sample; null takes every row.
max_rows: 100000

# More embedding cells on the datasets under `below_rows`.
small:
  below_rows: 3000
  # These repeat `methods`.
  extra_seeds: []
  # For each of `methods`, changed settings or another method to run beside it, on `seeds`.
  variants: {}

# How the report compares methods. Changing these computes no cell again.
statistics:
  level: 0.95
  resamples: 2000
  # Claim 4 calls accuracy level if doubling k gains less than this.
  plateau: 0.01

# The default is results/<experiment>.
output: null
report: true
# Tasks, datasets or methods whose cells are computed again, as after a change to their code.
rerun: []

# For each cell. Its threads are fixed, so that its scores do not depend on the number of workers.
threads: 1
timeout: 7200
# Seconds to load the data and compile, before the clock of `timeout` starts.
warm_up_timeout: 900
# The default is 80% of the memory of the machine, the container or the Slurm job.
memory_gb: null
