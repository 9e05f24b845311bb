# Lymphoma: diffuse large B-cell or follicular (Shipp 2002), 77 × 7129
_target_: gridrun.data.sources.catalogue.load
name: dlbcl
