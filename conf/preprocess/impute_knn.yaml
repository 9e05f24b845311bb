# Fill gaps from the nearest training samples
_target_: gridrun.preprocess.impute_knn.ImputeKnn
