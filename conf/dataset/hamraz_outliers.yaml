# Simulation of Hamraz et al. (2023) with outliers and noise; a reconstruction
_target_: gridrun.data.sources.hamraz.hamraz
