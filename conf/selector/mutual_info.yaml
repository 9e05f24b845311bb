# Mutual information of low, middling and high expression with the class
_target_: gridrun.selectors.filters.binned.InfoGain
bins: three_state
