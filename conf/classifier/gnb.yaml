# Gaussian naive Bayes
_target_: gridrun.classifiers.gnb.GaussianNaiveBayes
