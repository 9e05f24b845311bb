# Leave-pair-out: each fold tests one sample of the smallest class, and its share of the others
_target_: gridrun.grid.splits.LeavePairOut
