"""Folds, nested runs, permutations, metrics and intervals."""
