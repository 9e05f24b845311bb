# Random genes: the control that every result should beat
_target_: gridrun.selectors.filters.random.RandomGenes
