# It has fewer dimensions than there are classes, so a larger k is skipped.
_target_: sklearn.discriminant_analysis.LinearDiscriminantAnalysis
supervised: true
