# Divide each sample by its size factor, as DESeq2 does
_target_: gridrun.preprocess.depth.MedianRatio
