# The genes that beat decoys over subsamples, at a false-discovery rate; perhaps none
_target_: gridrun.selectors.multivariate.stability.Stability
base: round_robin
