# Ovarian cancer or normal, by mass spectra of serum (Petricoin 2002), 253 × 15154
_target_: gridrun.data.sources.catalogue.load
name: ovarian
