# Artificial bee colony over the pool's genes
_target_: gridrun.selectors.search.bee_colony.BeeColony
pool: anova
