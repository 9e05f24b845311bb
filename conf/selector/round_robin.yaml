# The classes take turns to add their best gene
_target_: gridrun.selectors.round_robin.RoundRobin
