# Small round blue cell tumours, as ratios (Khan 2001), 83 × 2308
_target_: gridrun.data.sources.catalogue.load
name: srbct
