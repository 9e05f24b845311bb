# Coefficients of a logistic regression with a lasso penalty
_target_: gridrun.selectors.lasso.Lasso
