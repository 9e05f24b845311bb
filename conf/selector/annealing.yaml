# Simulated annealing over the pool's genes
_target_: gridrun.selectors.search.annealing.Annealing
pool: anova
