"""Users' files and downloads, read into cohorts."""
