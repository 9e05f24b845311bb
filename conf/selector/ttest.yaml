# Welch's t statistic
_target_: gridrun.selectors.filters.mean_gap.WelchT
