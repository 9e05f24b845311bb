# SVM-mRMRe: the mRMR ensemble on the genes with the largest SVM weights
_target_: gridrun.selectors.embedded.svm_weighted.SvmMrmre
