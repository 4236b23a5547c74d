"""A simulated study with a known answer, in ADNI's and GEO's own file layouts."""

from bloodsig.simulate.simulation import write_simulation

__all__ = ["write_simulation"]
