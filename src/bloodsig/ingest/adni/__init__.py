"""ADNI's downloads as a cohort: each blood draw with its scores, their change, covariates and CSF."""

from bloodsig.ingest.adni.reading import read_adni

__all__ = ["read_adni"]
