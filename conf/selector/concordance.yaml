# Each gene's own concordance with survival
_target_: gridrun.selectors.filters.survival.Concordance
