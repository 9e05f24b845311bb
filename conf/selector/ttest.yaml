# Welch's t statistic
_target_: gridrun.selectors.filters.ttest.WelchT
