"""Sentences about a study's cohorts, results and methods, fit for a paper."""
