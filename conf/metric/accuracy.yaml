# The share classified correctly, which favours the largest class
_target_: gridrun.metrics.labels.Accuracy
