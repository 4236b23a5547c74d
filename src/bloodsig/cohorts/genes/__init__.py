"""Symbols, aliases and probe-to-gene mapping."""

from bloodsig.cohorts.genes.annotating import annotate, gene_names
from bloodsig.cohorts.genes.hgnc import Hgnc
from bloodsig.cohorts.genes.matching import gene_level, match_features

__all__ = ["Hgnc", "annotate", "gene_level", "gene_names", "match_features"]
