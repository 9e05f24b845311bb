# Linear support vector machine with the squared hinge loss, one class against the rest
_target_: gridrun.classifiers.linear_svc.LinearSvc
