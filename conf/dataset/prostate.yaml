# Prostate: tumour or normal (Singh 2002), 102 × 12600
_target_: gridrun.data.sources.catalogue.load
name: prostate
