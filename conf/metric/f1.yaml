# The mean of the classes' F1 scores
_target_: gridrun.metrics.labels.F1
