# Linear support vector machine whose C is tuned inside the training rows
_target_: gridrun.classifiers.tuned.Tuned
estimator: svm
grid:
  C: [1, 0.1, 10, 0.01]  # a tie goes to the earlier value
