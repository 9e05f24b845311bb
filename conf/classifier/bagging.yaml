# Bagged trees: a forest that tries every gene at each split
_target_: gridrun.classifiers.forest.Bagging
