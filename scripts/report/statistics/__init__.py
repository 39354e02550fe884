"""Whether a difference is more than noise: on one dataset, and across datasets."""
