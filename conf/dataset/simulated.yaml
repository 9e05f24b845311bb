# Expression-like data of any size, with known informative genes
_target_: gridrun.data.sources.simulated.simulated
