# Leave one sample, or one group, out
_target_: gridrun.grid.splits.LeaveOneOut
