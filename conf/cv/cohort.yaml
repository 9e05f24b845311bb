# Leave one cohort out; the default with three cohorts or more
_target_: gridrun.grid.splits.LeaveCohortOut
