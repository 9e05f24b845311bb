# Lymphoma: diffuse large B-cell or follicular, filtered genes (Shipp 2002), 77 × 5469
_target_: gridrun.data.sources.catalogue.load
name: dlbcl_5469
