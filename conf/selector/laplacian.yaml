# Laplacian score; unsupervised
_target_: gridrun.selectors.filters.laplacian.Laplacian
