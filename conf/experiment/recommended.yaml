# @package _global_
# The procedure to start with on your own file: one ranking and one linear model, at six sizes
defaults:
  - override /selector: mahalanobis
  - override /classifier: averaged_lda

k: [5, 10, 20, 50, 100, 200]
cv:
  repeats: 10
