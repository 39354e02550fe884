defaults:
  # Every file of dataset/, method/, search/ and peer/, under its own name: method.ils.sigma=2.
  - catalogue
  - _self_
  - executor: local
  - experiment: paper

tasks: [embedding, counterfactual, images, label_gain]
datasets: [credit, adult, cover, clean1, clean2, isolet, madelon, sonar, soybean, anneal, mnist, fashion]
methods: [ils, pca, umap, trimap, vae]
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

# Tables 4 and 5, and Fig. 3. Each of these tasks takes those of its datasets that are in `datasets`.
counterfactual:
  max_rows: 1000
  datasets:
    adult: {k: 5, neighbours: 20, view: adult_seven_columns}
    credit: {k: 25, neighbours: 25}
    clean1: {k: 15, neighbours: 25}
    clean2: {k: 20, neighbours: 25}
    madelon: {k: 7, neighbours: 25}
    mnist: {k: 30, neighbours: 20, view: digits_0_and_8}
    wine: {k: 5, neighbours: 10}
    breast_cancer: {k: 10, neighbours: 20}

# Fig. 4.
images:
  targets: ["8", "9", "8"]
  datasets:
    mnist: {k: 30, neighbours: 20}
    digits: {k: 10, neighbours: 20}

label_gain:
  k: 10
  label_weights: [0, 0.5, 2]

peers:
  methods: [ils_sparse, greedy, gsg, dice_random, dice_genetic]
  max_rows: 1000
  datasets:
    credit: {frozen: [age, personal_status, foreign_worker, credit_history]}
    adult: {frozen: [age, race, sex, native-country, marital-status, relationship]}
    clean2: {frozen: [f163, f164, f165, f166]}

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
