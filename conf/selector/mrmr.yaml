# Minimum redundancy, maximum relevance
_target_: gridrun.selectors.mrmr.Mrmr
