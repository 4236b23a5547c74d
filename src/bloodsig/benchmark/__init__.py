"""The cross-cohort benchmark."""
