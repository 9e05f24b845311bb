# Folds that keep the classes in proportion
_target_: gridrun.grid.splits.Stratified
