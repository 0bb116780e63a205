"""The element types, precisions and arithmetics, from which the C++ tables are emitted."""
