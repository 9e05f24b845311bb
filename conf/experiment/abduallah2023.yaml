# @package _global_
# Abduallah (2023): all genes, and three filters at 1 to 5%, on ten microarray sets
defaults:
  - override /cv: kfold
  - override /preprocess: minmax

# The paper leaves its settings unstated. These reproduce its Table 2.
seed: 42
hydra:
  sweeper:
    params:
      dataset: all_aml,all_aml_3,all_aml_4,breast,cns,colon,lung,mll,ovarian,srbct
      selector: none,anova,chi2,relieff
      ratio: 0.01,0.02,0.03,0.04,0.05
      classifier: linear_svc,gnb,lda,knn
      classifier.n_neighbors: 1
