# Judge each cohort's scale on its own, and take logarithms where it needs them
_target_: gridrun.preprocess.alignment.logarithms.LogByCohort
