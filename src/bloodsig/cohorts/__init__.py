"""Cohorts and sets of cohorts: their people, their genes and their quality."""
