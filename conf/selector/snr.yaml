# Signal-to-noise ratio
_target_: gridrun.selectors.filters.snr.Snr
