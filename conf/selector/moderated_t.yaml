# limma's moderated t, for few samples
_target_: gridrun.selectors.filters.moderated_t.ModeratedT
