# Breast cancer metastasis, filtered genes (van 't Veer 2002; Michiels 2005), 78 × 4948
_target_: gridrun.data.sources.catalogue.load
name: breast_michiels
