# Steps chosen from the values: for counts, for linear values or for logarithms
_target_: gridrun.preprocess.auto.Auto
