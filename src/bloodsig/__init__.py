"""Find small blood RNA signatures, and learn whether they are real."""

from importlib import import_module
from typing import Any

from bloodsig.caches import ensure_writable_caches

ensure_writable_caches()

__version__ = "0.6.2"

# Loaded on first use, so that `bloodsig --help` imports none of the scientific stack.
_PUBLIC = {
    "ConsensusSelector": "bloodsig.models.estimators",
    "ForwardSelector": "bloodsig.models.estimators",
    "FrozenComBat": "bloodsig.models.combat",
    "MarkovBlanketSelector": "bloodsig.models.estimators",
    "RankedSelector": "bloodsig.models.estimators",
    "RatioSelector": "bloodsig.models.estimators",
    "Results": "bloodsig.pipeline.results",
    "Signature": "bloodsig.signature.signature",
    "StabilitySelector": "bloodsig.models.estimators",
    "discover": "bloodsig.api",
    "read_geo": "bloodsig.ingest.geo_series",
    "run": "bloodsig.api",
}
__all__ = [*_PUBLIC]


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'bloodsig' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
