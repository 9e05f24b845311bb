# limma's moderated t, for few samples
_target_: gridrun.selectors.moderated_t.ModeratedT
