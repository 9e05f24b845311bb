# Fisher score
_target_: gridrun.selectors.fisher.Fisher
