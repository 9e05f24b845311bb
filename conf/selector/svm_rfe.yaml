# Recursive elimination of the gene with the least SVM weight
_target_: gridrun.selectors.embedded.svm_rfe.SvmRfe
