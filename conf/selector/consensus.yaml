# Rank aggregation of several selectors over resamples
_target_: gridrun.selectors.consensus.Consensus
members: [anova, relieff]
