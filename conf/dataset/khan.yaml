# Small round blue cell tumours, on a log scale; shipped (Khan 2001), 83 × 2308
_target_: gridrun.data.sources.catalogue.load
name: khan
