# LDA with shrunken correlations, and the classes weighed equally
_target_: gridrun.classifiers.shrinkage_lda.ShrinkageLda
