# A known list of genes, whatever the size: selector.genes takes names, or a text or GMT file.
_target_: gridrun.selectors.signature.Signature
