# Mesothelioma or lung adenocarcinoma (Gordon 2002), 181 × 12533
_target_: gridrun.data.sources.catalogue.load
name: lung_gordon
