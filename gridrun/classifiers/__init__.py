"""Classifiers. Each fits on training rows and predicts test rows in a single call."""
