_target_: sklearn.decomposition.PCA
whiten: false
