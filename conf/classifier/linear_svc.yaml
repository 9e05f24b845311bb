# scikit-learn's LinearSVC: squared hinge loss, one class against the rest
_target_: sklearn.svm.LinearSVC
