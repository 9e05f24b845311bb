# Forest importance, then a binary black hole search
_target_: gridrun.selectors.search.black_hole.BlackHole
pool: rf_gini
