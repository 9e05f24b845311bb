# Fill gaps with the gene's mean, which is also the default
_target_: gridrun.preprocess.imputation.ImputeMean
