# Chi-square on the table of bins against classes
_target_: gridrun.selectors.filters.chi2_binned.Chi2Binned
