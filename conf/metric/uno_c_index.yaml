# Uno's concordance, which does not depend on the censoring
_target_: gridrun.metrics.concordance.Uno
