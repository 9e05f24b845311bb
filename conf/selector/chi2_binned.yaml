# Chi-square on the table of bins against classes
_target_: gridrun.selectors.chi2_binned.Chi2Binned
