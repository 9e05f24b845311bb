# Chi-square on summed expression; needs non-negative values
_target_: gridrun.selectors.filters.anova.Chi2
