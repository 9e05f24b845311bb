# Weight in a blend of ridge regression and the elastic net
_target_: gridrun.selectors.embedded.blend.BlendWeight
