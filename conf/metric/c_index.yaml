# Harrell's concordance, from pairs of samples within a fold
_target_: gridrun.metrics.concordance.Harrell
