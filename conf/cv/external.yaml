# Train on the data set and test on a second cohort, cv.path
_target_: gridrun.grid.splits.External
