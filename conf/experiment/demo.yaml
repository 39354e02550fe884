# @package _global_
# The whole pipeline on datasets that come with scikit-learn.
datasets: [wine, breast_cancer, digits]
k: [2, 5, 10]
max_rows: 600
timeout: 300
counterfactual:
  max_rows: 30
