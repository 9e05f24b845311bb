# Chi-square on summed expression; needs non-negative values
_target_: gridrun.selectors.chi2.Chi2
