"""Feature selectors and their compiled kernels."""
