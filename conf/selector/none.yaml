# All genes, with no selection
_target_: gridrun.selectors.base.AllGenes
