# Four lung cancers and normal lung (Bhattacharjee 2001), 203 × 12600
_target_: gridrun.data.sources.catalogue.load
name: lung
