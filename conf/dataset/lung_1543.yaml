# Four lung cancers and normal lung, filtered genes (Bhattacharjee 2001), 203 × 1543
_target_: gridrun.data.sources.catalogue.load
name: lung_1543
