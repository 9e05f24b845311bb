# An ensemble of mRMR paths on correlations
_target_: gridrun.selectors.multivariate.mrmre.Mrmre
