# Linear support vector machine
_target_: gridrun.classifiers.svm.LinearSvm
