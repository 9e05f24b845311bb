# Breast cancer relapse (van 't Veer 2002), 97 × 24481
_target_: gridrun.data.sources.catalogue.load
name: breast
