"""Chooses the kernels of a build from the catalogue."""
