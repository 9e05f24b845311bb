# Genetic algorithm over the pool's genes
_target_: gridrun.selectors.search.genetic.Genetic
pool: anova
