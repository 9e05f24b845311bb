# ANOVA F statistic
_target_: gridrun.selectors.anova.Anova
