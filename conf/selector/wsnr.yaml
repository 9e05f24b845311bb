# Weighted signal-to-noise ratio: SVM weight times SNR
_target_: gridrun.selectors.embedded.svm_weighted.WeightedSnr
