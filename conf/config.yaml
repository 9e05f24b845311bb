# Each key is explained in `gridrun --help`, and each option by `gridrun list`.
defaults:
  - _self_
  - dataset: khan
  - preprocess: auto
  - selector: anova
  - classifier: null  # svm, gnb, lda and knn
  - cv: stratified
  - cluster: local

ratio: null  # 0.01 to 0.05, unless k is set
k: null
seed: 0
metric: null  # balanced_accuracy

output: null  # results/<date and time>
cache: results/.cache
report: true
permutations: 0
nested: false
timeout: null
dry_run: false
