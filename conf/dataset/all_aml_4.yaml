# Leukaemia: ALL by lineage and AML by tissue (Golub 1999), 72 × 7129
_target_: gridrun.data.sources.catalogue.load
name: all_aml_4
