# Random forest of 500 trees, with the defaults of R's randomForest
_target_: gridrun.classifiers.forest.RandomForest
