# Fast correlation-based filter; picks its own subset
_target_: gridrun.selectors.multivariate.fcbf.Fcbf
pool: symmetric_uncertainty
