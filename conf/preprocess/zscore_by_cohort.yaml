# Give each gene a mean of 0 and a deviation of 1 in each cohort
_target_: gridrun.preprocess.alignment.centring.ZScoreByCohort
