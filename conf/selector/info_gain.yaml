# Information gain on supervised (MDL) bins
_target_: gridrun.selectors.info_gain.InfoGain
