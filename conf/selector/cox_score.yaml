# The score test of a Cox model on each gene
_target_: gridrun.selectors.filters.survival.CoxScore
