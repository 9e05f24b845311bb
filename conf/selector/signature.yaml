# The genes of a known list, whatever the size
_target_: gridrun.selectors.signature.Signature
