"""Selectors that weigh genes together, by redundancy, neighbours or agreement."""
