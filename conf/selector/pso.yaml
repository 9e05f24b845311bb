# Binary particle swarm over the pool's genes
_target_: gridrun.selectors.search.swarms.ParticleSwarm
pool: anova
