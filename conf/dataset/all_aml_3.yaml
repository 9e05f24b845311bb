# Leukaemia: B-cell ALL, T-cell ALL or AML (Golub 1999), 72 × 7129
_target_: gridrun.data.sources.catalogue.load
name: all_aml_3
