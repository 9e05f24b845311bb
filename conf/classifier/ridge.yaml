# Ridge regression, or Cox's model with a ridge penalty
_target_: gridrun.classifiers.ridge.Ridge
