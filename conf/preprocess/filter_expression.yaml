# Keep genes that reach 10 in a tenth of the training samples
_target_: gridrun.preprocess.filters.FilterExpression
