# Forest importance, then a binary black hole search
_target_: gridrun.selectors.search.swarms.BlackHole
pool: rf_gini
