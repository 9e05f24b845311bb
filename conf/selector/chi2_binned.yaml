# Chi-square on the table of bins against classes
_target_: gridrun.selectors.filters.binned.Chi2Binned
