# Ewing sarcoma or rhabdomyosarcoma (Khan 2001), 54 × 2308
_target_: gridrun.data.sources.catalogue.load
name: srbct_binary
