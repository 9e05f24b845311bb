# Times glmnet for elastic_net.py. Usage: Rscript elastic_glmnet.R FILE L1_RATIO POWER ...
# Prints each tolerance's seconds, and writes its coefficients beside FILE.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
input <- file(arguments[1], "rb")
take <- function(count) readBin(input, "double", count)
sizes <- take(3)
Z <- matrix(take(sizes[1] * sizes[2]), nrow = sizes[1])
y <- factor(take(sizes[1]))
weights <- take(sizes[1])
penalties <- take(sizes[3])

for (power in as.integer(arguments[-(1:2)])) {
  times <- c()
  while (length(times) < 2 || sum(times) < 0.3) {
    spent <- system.time(gcFirst = FALSE, fit <- glmnet(
      Z, y, if (nlevels(y) == 2) "binomial" else "multinomial", weights,
      alpha = as.numeric(arguments[2]), lambda = penalties, standardize = FALSE,
      control = list(thresh = 10^-power, maxit = 1e7)
    ))
    times <- c(times, sum(spent[1:2]))
  }
  writeMM(do.call(cbind, c(coef(fit))), paste0(arguments[1], power, ".mtx"))
  cat(min(times), "\n")
}
