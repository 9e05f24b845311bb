# @package _global_
# A short grid for your own file, from the evidence of the league
cv:
  repeats: 10
hydra:
  sweeper:
    params:
      selector: wsnr,mrmr,relieff,moderated_t
      k: 10,50
      classifier: svm,rf
