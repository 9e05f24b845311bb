"""How covariates join any selector and any classifier, neither of which ever sees them.

1. `adjustment` takes out of each gene what the covariates explain of it. The methods run on the
   rest, so they look for what genes add.
2. `inner_folds` repeat that within the training rows, which gives each row a gene score from a
   model that never saw it (pre-validation: Tibshirani and Efron, 2002).
3. `joint` regresses the outcome on the covariates, unpenalised, and on that score.
"""
