# Writes oracle.json: data with ties and heavy censoring, and the answers of survival and glmnet 5.
suppressMessages({library(survival); library(glmnet)})
set.seed(1)
n <- 60
X <- round(matrix(rnorm(n * 8), n), 1)
X[, 8] <- round(X[, 8])
death <- rexp(n, exp(X[, 1] - X[, 2] / 2) / 8)
seen <- runif(n, 0, 7)
time <- ceiling(pmin(death, seen)); event <- as.numeric(death < seen)
cohort <- rep(0:1, n / 2)
target <- round(20 + 3 * X[, 1] - 2 * X[, 2] + rnorm(n, sd = 2))
y <- Surv(time, event)
Z <- scale(X) * sqrt(n / (n - 1))
breslow <- function(formula) coxph(formula, ties = "breslow", eps = 1e-11, toler.chol = 1e-13)
by_gene <- function(f) apply(X, 2, f)

net <- function(y, family) {
  exact <- function(f, ...) f(
    X, y, family = family, alpha = 0.5, cox.ties = "breslow", control = list(thresh = 1e-14), ...
  )
  fit <- exact(glmnet, lambda = exact(glmnet)$lambda[1] * 0.01^((0:99) / 99))
  beta <- as.matrix(fit$beta)
  entry <- apply(beta != 0, 1, which.max)
  list(weights = beta[, 30], order = order(entry, -abs(beta[cbind(1:8, entry)])) - 1)
}
high <- X[, 1] > 0
fit <- breslow(y ~ X[, 1])
curve <- survfit(y ~ 1)
answers <- c(
  list(X = X, time = time, event = event, cohort = cohort, target = target),
  cox = net(y, "cox"), gaussian = net(target, "gaussian"),
  list(
    score = by_gene(function(x) breslow(y ~ x)$score),
    score_by_cohort = by_gene(function(x) breslow(y ~ x + strata(cohort))$score),
    harrell = by_gene(function(x) concordance(y ~ x, reverse = TRUE)$concordance),
    harrell_by_cohort = by_gene(function(x) concordance(y ~ x + strata(cohort), reverse = TRUE)$concordance),
    uno = by_gene(function(x) concordance(y ~ x, reverse = TRUE, timewt = "n/G2")$concordance),
    ridge = coef(breslow(y ~ ridge(Z, theta = 6, scale = FALSE))),
    ridge_by_cohort = coef(breslow(y ~ ridge(Z, theta = 6, scale = FALSE) + strata(cohort))),
    unpenalised = coef(breslow(y ~ X[, 1:3])),
    hazard_ratio = exp(coef(breslow(y ~ high))),
    kaplan_meier = curve$surv, at_risk = curve$n.risk,
    survival_at_3 = exp(-basehaz(fit, centered = FALSE)$hazard[3] * exp(coef(fit) * X[1:5, 1]))
  )
)
numbers <- sapply(answers, function(values) paste(signif(values, 10), collapse = ","))
writeLines(c("{", paste0('"', names(answers), '": [', numbers, "]", collapse = ",\n"), "}"), "oracle.json")
