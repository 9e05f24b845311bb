# The values as they are
_target_: gridrun.preprocess.pipeline.Pipeline
