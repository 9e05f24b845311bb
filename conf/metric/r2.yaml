# The share of the target's variance that is explained
_target_: gridrun.metrics.numbers.R2
