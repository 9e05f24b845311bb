# log2(counts per million + 1), for RNA-seq counts
_target_: gridrun.preprocess.logarithms.LogCpm
