"""Compiling with Numba, and the numerical code that methods share."""
