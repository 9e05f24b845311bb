# Binary black hole search over the pool's genes
_target_: gridrun.selectors.search.swarms.BlackHole
pool: anova
