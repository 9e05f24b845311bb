# Fisher score
_target_: gridrun.selectors.filters.fisher.Fisher
