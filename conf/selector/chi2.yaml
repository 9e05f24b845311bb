# Chi-square on summed expression; needs non-negative values
_target_: gridrun.selectors.filters.chi2.Chi2
