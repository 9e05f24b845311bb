# Shuffled folds, whatever the classes
_target_: gridrun.grid.splits.KFold
