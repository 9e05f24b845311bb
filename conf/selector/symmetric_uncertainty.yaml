# Information gain over the mean entropy of gene and class
_target_: gridrun.selectors.symmetric_uncertainty.SymmetricUncertainty
