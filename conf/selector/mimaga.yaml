# Mutual information, then an adaptive genetic algorithm
_target_: gridrun.selectors.search.genetic.AdaptiveGenetic
pool: mutual_info
