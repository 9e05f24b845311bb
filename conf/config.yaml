# Each key is explained in `gridrun --help`, and each option by `gridrun list`.
defaults:
  - _self_
  - dataset: khan
  - preprocess: auto
  - selector: null  # with no classifier either, the recommended procedure
  - classifier: null
  - cv: stratified
  - cluster: local

ratio: null
k: null
seed: 0
metric: null  # by the outcome: balanced_accuracy, c_index or r2
specificity: null
sensitivity: null
prevalence: null

output: null  # results/<date and time>
cache: results/.cache
report: true
permutations: 0
nested: false
learning_curve: false
timeout: null
dry_run: false
