"""Selectors, comparators and the signature."""
