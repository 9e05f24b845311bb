# @package _global_
# Sree Devi et al. (2022): a forest on Colon, with all genes, grey wolves or forest importance
defaults:
  - override /dataset: colon
  - override /preprocess: minmax
  - override /classifier: rf

cv:
  folds: 10
hydra:
  sweeper:
    params:
      selector: none,gwo,rf_gini,rf_permutation
      selector.class_weight: 'null'  # the wolves minimise the plain error
      k: 33,200  # the paper keeps 33 genes; the wolves choose among the best 33, or the best 200
