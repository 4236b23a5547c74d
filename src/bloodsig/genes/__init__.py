"""Symbols, aliases and probe-to-gene mapping."""
