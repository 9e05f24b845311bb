# Fill gaps from the training rows' principal components
_target_: gridrun.preprocess.impute_svd.ImputeSvd
