# sigFeature in one fit: SVM weight times p-value, smallest first
_target_: gridrun.selectors.embedded.svm_rfe.SigFeatureOneShot
