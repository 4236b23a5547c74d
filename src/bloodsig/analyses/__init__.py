"""Cell composition, external cohorts, replication and biomarkers."""
