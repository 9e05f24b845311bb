# Laplacian score; unsupervised
_target_: gridrun.selectors.laplacian.Laplacian
