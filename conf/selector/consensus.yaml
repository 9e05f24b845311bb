# Rank aggregation of several selectors over resamples
_target_: gridrun.selectors.multivariate.consensus.Consensus
members: [wsnr, sigf]  # chosen by scripts/studies/league.py
