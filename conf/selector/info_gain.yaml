# Information gain on supervised (MDL) bins
_target_: gridrun.selectors.filters.binned.InfoGain
