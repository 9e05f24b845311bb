# Welch's t statistic
_target_: gridrun.selectors.ttest.TTest
