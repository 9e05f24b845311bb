# Information gain, then a binary grey wolf search
_target_: gridrun.selectors.search.swarms.GreyWolf
pool: info_gain
