# Binary black hole search over the pool's genes
_target_: gridrun.selectors.search.black_hole.BlackHole
pool: anova
