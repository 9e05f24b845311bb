# A blend of ridge regression and the elastic net, cut down to the panel
_target_: gridrun.classifiers.blend.Blend
