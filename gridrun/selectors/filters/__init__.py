"""Selectors that score each gene on its own."""
