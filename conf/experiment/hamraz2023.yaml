# @package _global_
# Hamraz et al. (2023): WSNR against four other selectors, on eight two-class sets
defaults:
  - override /cv: holdout
  - override /preprocess: none  # sigF is defined on the values as they are

cv:
  test_size: 0.3
  repeats: 500
hydra:
  sweeper:
    params:
      dataset: all_aml,colon,srbct_binary,dlbcl,lung_gordon,breast_michiels,cns,prostate
      selector: wsnr,sigf,wilcoxon,mrmre,svm_mrmre
      k: 5,10,15
      classifier: rf,knn
