# Support vector machine whose kernel and C are tuned inside the training rows
_target_: gridrun.classifiers.tuned.Tuned
estimator:
  _target_: sklearn.svm.SVC
  max_iter: 1000000  # on a few unscaled genes, the linear kernel would run for minutes
grid:
  kernel: [linear, rbf]
  C: [0.1, 1, 10, 100]
