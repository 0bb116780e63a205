"""Epilogues, and the formulas that a manifest defines them with."""
