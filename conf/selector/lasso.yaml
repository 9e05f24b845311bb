# Coefficients of a logistic regression with a lasso penalty
_target_: gridrun.selectors.embedded.lasso.Lasso
