"""Scores of predictions. An outcome asks for them by name, from `registry.py`."""

from bloodsig.outcomes.metrics.base import ALPHA, Metric, Z, ratio

__all__ = ["ALPHA", "Metric", "Z", "ratio"]
