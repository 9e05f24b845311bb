# sigFeature: recursive elimination by SVM and t-test, as in the R package
_target_: gridrun.selectors.embedded.svm_rfe.SigFeature
