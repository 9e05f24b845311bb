# Keep the more variable half of the genes
_target_: gridrun.preprocess.filters.FilterVariance
