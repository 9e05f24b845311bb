# Relief: one nearest hit and one nearest miss
_target_: gridrun.selectors.multivariate.relief.Relief
