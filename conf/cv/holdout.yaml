# Stratified random splits into training and test rows
_target_: gridrun.grid.splits.Holdout
