# ANOVA F statistic
_target_: gridrun.selectors.filters.anova.Anova
