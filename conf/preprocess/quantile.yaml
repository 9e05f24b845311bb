# Give every sample the training rows' mean distribution
_target_: gridrun.preprocess.quantiles.Quantile
