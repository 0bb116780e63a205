"""Finds, checks and installs the compilers and packages that a build needs."""
