# Scale each gene to 0 to 1
_target_: gridrun.preprocess.scaling.MinMax
