# Outcome of embryonal brain tumours (Pomeroy 2002), 60 × 7129
_target_: gridrun.data.sources.catalogue.load
name: cns
