# Signal-to-noise ratio from medians, which outliers do not sway
_target_: gridrun.selectors.filters.robust_snr.RobustSnr
