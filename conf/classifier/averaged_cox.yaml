# Ridge Cox, averaged over the first 5, 20, 50, 100 and all of the selected genes
_target_: gridrun.classifiers.ridge.AveragedCox
