"""Symbols, aliases and probe-to-gene mapping."""

from bloodsig.genes.annotating import annotate
from bloodsig.genes.hgnc import Hgnc
from bloodsig.genes.matching import gene_level, match_features

__all__ = ["Hgnc", "annotate", "gene_level", "match_features"]
