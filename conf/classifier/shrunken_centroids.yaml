# Nearest shrunken centroids
_target_: gridrun.classifiers.shrunken_centroids.ShrunkenCentroids
