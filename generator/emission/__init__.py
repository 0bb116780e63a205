"""Writes the emitted sources and build.ninja."""
