# Shrinkage LDA, averaged over the first 20, 50, 100 and all of the selected genes
_target_: gridrun.classifiers.averaged_lda.AveragedLda
