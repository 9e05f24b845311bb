# Adds the gene that best separates the classes, given those already chosen
_target_: gridrun.selectors.multivariate.mahalanobis.Mahalanobis
