"""Seeded simulations that measure what bloodsig promises. `make calibration` runs them all."""
