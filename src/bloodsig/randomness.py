"""Random streams that depend on the seed and on what is computed, never on where or when."""

import hashlib

import numpy as np


def stream(seed: int, *identity: str | int) -> np.random.Generator:
    """The generator for one named piece of work, such as `stream(42, "folds", repeat)`."""
    digest = hashlib.sha256("\0".join(map(str, (seed, *identity))).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16]))
