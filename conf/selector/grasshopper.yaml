# Grasshopper swarm over the pool's genes
_target_: gridrun.selectors.search.swarms.Grasshopper
pool: anova
