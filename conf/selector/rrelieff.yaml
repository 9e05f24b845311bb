# RReliefF: differences between neighbours whose targets differ
_target_: gridrun.selectors.multivariate.relief.RReliefF
