# Binary particle swarm over the pool's genes
_target_: gridrun.selectors.search.particle_swarm.ParticleSwarm
pool: anova
