# The mean of the classes' sensitivities: the default
_target_: gridrun.metrics.labels.BalancedAccuracy
