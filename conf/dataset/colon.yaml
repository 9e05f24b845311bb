# Colon: tumour or normal (Alon 1999), 62 × 2000
_target_: gridrun.data.sources.catalogue.load
name: colon
