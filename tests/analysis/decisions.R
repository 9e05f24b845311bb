# The answers in test_decisions.py: Rscript tests/analysis/decisions.R
suppressMessages(library(pROC))
i <- 0:199
y <- i %% 5 < 2
x <- round(1.5 * sin(1.7 * i) + cos(0.37 * i^2) + 1.3 * y, 1)
curve <- roc(y, x, direction = "<", quiet = TRUE)
print(coords(curve, c(0.9, 0.75, 0.5), input = "specificity", ret = "sensitivity"), digits = 6)
print(coords(curve, 0.55, ret = c("sensitivity", "specificity", "ppv", "npv")), digits = 6)
set.seed(1)
print(ci.se(curve, c(0.9, 0.75, 0.5), boot.n = 4000, progress = "none"))
print(coef(glm(y ~ x, family = binomial)), digits = 6)
