# Information gain over the gene's own entropy
_target_: gridrun.selectors.filters.binned.GainRatio
