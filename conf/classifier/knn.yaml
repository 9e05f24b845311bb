# k nearest neighbours
_target_: gridrun.classifiers.knn.NearestNeighbours
