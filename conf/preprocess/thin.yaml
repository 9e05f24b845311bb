# Drop reads from the training samples until all are equally deep
_target_: gridrun.preprocess.depth.Thin
