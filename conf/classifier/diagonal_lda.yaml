# LDA that takes the genes as uncorrelated, with the classes weighed equally
_target_: gridrun.classifiers.shrinkage_lda.ShrinkageLda
shrinkage: 1
threshold: 0
