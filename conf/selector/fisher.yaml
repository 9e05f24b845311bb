# Fisher score
_target_: gridrun.selectors.filters.anova.Fisher
