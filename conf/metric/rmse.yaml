# The root of the mean squared error
_target_: gridrun.metrics.numbers.Rmse
