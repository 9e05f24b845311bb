# Recursive elimination of the gene with the least SVM weight
_target_: gridrun.selectors.svm_rfe.SvmRfe
