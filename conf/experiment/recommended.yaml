# @package _global_
# A short grid for your own file, from the evidence of the league
cv:
  repeats: 10
hydra:
  sweeper:
    params:
      selector: mrmre,snr,lasso  # the three best single methods, all of them quick
      k: 10,50
      classifier: svm,knn,rf
