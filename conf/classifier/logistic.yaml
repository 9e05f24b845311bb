# Logistic regression with a ridge penalty
_target_: gridrun.classifiers.logistic.Logistic
