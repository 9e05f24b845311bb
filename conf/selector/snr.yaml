# Signal-to-noise ratio
_target_: gridrun.selectors.filters.mean_gap.Snr
