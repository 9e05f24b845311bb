# @package _global_
# Every selector, on every catalogue set that is at hand
defaults:
  - override /preprocess: minmax

cv:
  repeats: 4
hydra:
  sweeper:
    params:
      dataset: at_hand
      selector: glob(*)
      k: 10,50
      classifier: svm,knn,rf
