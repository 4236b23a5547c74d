"""The prediction page and its JSON API, built from a signature alone."""
