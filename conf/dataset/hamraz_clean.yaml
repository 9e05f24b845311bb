# Simulation of Hamraz et al. (2023) without outliers or noise; a reconstruction
_target_: gridrun.data.sources.hamraz.hamraz
n_noise: 0
outliers: 0.0
