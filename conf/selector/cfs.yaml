# Correlation-based feature selection; picks its own subset
_target_: gridrun.selectors.multivariate.cfs.Cfs
pool: symmetric_uncertainty
