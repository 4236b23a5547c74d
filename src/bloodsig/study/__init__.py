"""The study file as typed, validated objects."""

from bloodsig.study.benchmark import Benchmark
from bloodsig.study.cohorts import Adni, Biomarker, CohortJob, CohortSpec, Scale
from bloodsig.study.discovery import Discovery
from bloodsig.study.loading import load_study
from bloodsig.study.sources import Source
from bloodsig.study.study import RiskBand, Study

__all__ = [
    "Adni",
    "Benchmark",
    "Biomarker",
    "CohortJob",
    "CohortSpec",
    "Discovery",
    "RiskBand",
    "Scale",
    "Source",
    "Study",
    "load_study",
]
