# ReliefF: genes that tell a sample from its neighbours in other classes
_target_: gridrun.selectors.multivariate.relief.ReliefF
