# Each gene's rank within its sample, from 0 to 1
_target_: gridrun.preprocess.quantiles.Rank
