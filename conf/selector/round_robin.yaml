# The classes take turns to add their best gene
_target_: gridrun.selectors.filters.round_robin.RoundRobin
