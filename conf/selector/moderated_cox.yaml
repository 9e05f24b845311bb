# The Cox score test, holding back the genes that hardly vary
_target_: gridrun.selectors.filters.survival.ModeratedCox
