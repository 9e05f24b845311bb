# Scale each gene to mean 0 and deviation 1
_target_: gridrun.preprocess.scaling.ZScore
