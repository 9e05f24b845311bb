# log2(value + 1); negative intensities need preprocess.floor
_target_: gridrun.preprocess.logarithms.Log2
