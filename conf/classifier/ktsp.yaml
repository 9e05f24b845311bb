# k top-scoring pairs: which of two genes is higher within a sample, so it needs no cohort
_target_: gridrun.classifiers.ktsp.TopScoringPairs
