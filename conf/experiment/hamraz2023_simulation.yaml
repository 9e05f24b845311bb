# @package _global_
# Hamraz et al. (2023): their two simulations, with and without outliers, drawn afresh each repeat
defaults:
  - hamraz2023
  - _self_

hydra:
  sweeper:
    params:
      dataset: hamraz_outliers,hamraz_clean
