# ComBat, with the training cohorts as the reference
_target_: gridrun.preprocess.alignment.combat.ComBat
