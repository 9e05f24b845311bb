# Linear discriminant analysis
_target_: gridrun.classifiers.lda.LinearDiscriminant
