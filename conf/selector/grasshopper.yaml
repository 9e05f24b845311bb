# Grasshopper swarm over the pool's genes
_target_: gridrun.selectors.search.grasshopper.Grasshopper
pool: anova
