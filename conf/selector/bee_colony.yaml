# Artificial bee colony over the pool's genes
_target_: gridrun.selectors.search.swarms.BeeColony
pool: anova
