"""The command line of configure.py."""
