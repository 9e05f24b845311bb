# Signal-to-noise ratio from medians, which outliers do not sway
_target_: gridrun.selectors.robust_snr.RobustSnr
