# Information gain over the mean entropy of gene and class
_target_: gridrun.selectors.filters.binned.SymmetricUncertainty
