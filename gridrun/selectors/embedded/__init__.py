"""Selectors that fit a model and read the genes off it."""
