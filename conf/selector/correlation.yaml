# Each gene's correlation with the target
_target_: gridrun.selectors.filters.correlation.Correlation
