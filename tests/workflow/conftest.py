from pipeline import nextflow  # noqa: F401
