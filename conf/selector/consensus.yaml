# Rank aggregation of several selectors over resamples
_target_: gridrun.selectors.consensus.Consensus
members: [wsnr, sigf]  # chosen by scripts/studies/league.py
