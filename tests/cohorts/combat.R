# Rscript tests/cohorts/combat.R writes combat.json: made-up batches, and what sva makes of them.
suppressMessages(library(sva))
set.seed(1)
batch <- rep(1:3, c(9, 12, 8))
shift <- matrix(rnorm(25 * 3, c(0, 1, -2)[col(matrix(0, 25, 3))]), 25)
scale <- matrix(rgamma(25 * 3, 6, 6), 25)
X <- round(rnorm(25, 8, 2) + shift[, batch] + scale[, batch] * rnorm(25 * length(batch)), 2)
two <- batch < 3
answers <- list(
  sva = format(packageVersion("sva")), batch = batch - 1, X = t(X),
  all = t(ComBat(X, batch)), to_first = t(ComBat(X[, two], batch[two], ref.batch = 1))
)
jsonlite::write_json(answers, "tests/cohorts/combat.json", digits = 5)
