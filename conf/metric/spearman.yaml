# Spearman's correlation of the predicted with the observed
_target_: gridrun.metrics.numbers.Spearman
