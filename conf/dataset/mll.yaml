# Leukaemia: ALL, MLL or AML (Armstrong 2002), 72 × 12582
_target_: gridrun.data.sources.catalogue.load
name: mll
