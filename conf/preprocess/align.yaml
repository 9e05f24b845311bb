# Centre each cohort between its classes; a new cohort's mix of classes is estimated
_target_: gridrun.preprocess.alignment.centring.Align
