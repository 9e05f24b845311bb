# Information gain, then a binary grey wolf search
_target_: gridrun.selectors.search.grey_wolf.GreyWolf
pool: info_gain
