# Breast cancer metastasis, with missing values (van 't Veer 2002), 97 × 24481
_target_: gridrun.data.sources.catalogue.load
name: breast_veer
