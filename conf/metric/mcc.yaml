# Matthews' correlation coefficient
_target_: gridrun.metrics.labels.Mcc
