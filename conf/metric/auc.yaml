# The area under the ROC curve, from pairs of samples within a fold
_target_: gridrun.metrics.auc.Auc
