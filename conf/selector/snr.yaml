# Signal-to-noise ratio
_target_: gridrun.selectors.snr.Snr
