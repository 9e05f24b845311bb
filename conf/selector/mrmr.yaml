# Minimum redundancy, maximum relevance
_target_: gridrun.selectors.multivariate.mrmr.Mrmr
