# Information gain over the gene's own entropy
_target_: gridrun.selectors.filters.gain_ratio.GainRatio
