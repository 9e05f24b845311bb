# Support vector machine with a Gaussian kernel
_target_: gridrun.classifiers.svm_rbf.RbfSvm
