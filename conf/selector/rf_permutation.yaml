# Random forest importance: out-of-bag accuracy lost when a gene is scrambled
_target_: gridrun.selectors.embedded.forest.ForestPermutation
