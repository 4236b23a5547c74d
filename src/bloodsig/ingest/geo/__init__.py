"""GEO series."""
