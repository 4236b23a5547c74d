"""Simulated cohorts of controls and patients, each measured on a platform of its own."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodsig.randomness import stream
from bloodsig.simulate.transcriptome import PLANTED, draw_planted, express, make_probes, measure
from bloodsig.study import Scale

STATUSES = ["CTL", "MCI", "AD"]
CHIP_SIZE = 12


class Platform(NamedTuple):
    design: str  # platforms of one design share most of their probe ids, as Illumina's do
    probe_id: str  # a pattern, filled with the probe's `number`, or its gene's `entrez` or `symbol`
    median: float  # of its log2 values
    gain: float  # how far its log2 value moves when expression doubles
    probe_bias: float  # the SD of its probes' own offsets, in log2
    scale: Scale = "log2"
    retired: float = 0.05  # the share of the irrelevant genes' probes that it lacks
    lacks: str = ""  # a planted gene that it does not measure


class CaseControl(NamedTuple):
    name: str
    platform: Platform
    case_share: float | None = None  # of AD, against CTL; None for equal numbers of CTL, MCI and AD
    effect: float = 0.7  # the SDs by which each planted gene moves from CTL to MCI, and again to AD


class Measured(NamedTuple):
    people: pd.DataFrame  # status, age, gender
    probes: pd.DataFrame  # symbol and entrez, by probe id
    values: pd.DataFrame  # probes by people, on the platform's scale


def measure_cohort(cohort: CaseControl, genes: pd.DataFrame, people: int, seed: int) -> Measured:
    rng = stream(seed, "simulate", "series", cohort.name)
    if cohort.case_share is None:
        stage = rng.permutation(np.arange(people) % len(STATUSES))
    else:
        stage = rng.permutation(
            STATUSES.index("AD") * (np.arange(people) < round(cohort.case_share * people))
        )
    female = rng.random(people) < 0.55
    state = genes.index[genes["role"] == "state"]
    given = draw_planted(people, rng) + cohort.effect * np.outer(stage - 1, list(PLANTED.values()))
    given[state] = rng.normal(size=(people, len(state))) + 0.2 * (stage - 1)[:, None]
    expression, _ = express(genes, given, female, np.arange(people) // CHIP_SIZE, rng)
    probes = _probes(cohort.platform, genes, seed, rng)
    values = _on_platform(measure(expression, probes, rng), cohort.platform, rng)
    about = {
        "status": np.take(STATUSES, stage),
        "age": rng.integers(62, 89, people),
        "gender": np.where(female, "Female", "Male"),
    }
    return Measured(pd.DataFrame(about), probes[["symbol", "entrez"]], values)


def _probes(platform: Platform, genes: pd.DataFrame, seed: int, rng: np.random.Generator) -> pd.DataFrame:
    probes = make_probes(genes, stream(seed, "simulate", platform.design))
    named = probes.assign(number=9_000_000 + probes.index).to_dict("records")
    probes.index = pd.Index([platform.probe_id.format_map(probe) for probe in named])
    if not probes.index.is_unique:  # a table by gene has no second probes
        probes = probes[~probes["dim"]]
    irrelevant = (genes.loc[probes["gene"], "role"] == "").to_numpy()
    retired = irrelevant & (rng.random(len(probes)) < platform.retired)
    return probes[~retired & (probes["gene"] != platform.lacks)]


def _on_platform(log2: pd.DataFrame, platform: Platform, rng: np.random.Generator) -> pd.DataFrame:
    log2 = log2 + rng.normal(0, platform.probe_bias, (len(log2), 1))
    log2 = platform.median + platform.gain * (log2 - np.median(log2))
    if platform.scale == "counts":
        depth = rng.lognormal(0, 0.3, log2.shape[1])
        return pd.DataFrame(rng.poisson(2**log2 * depth), log2.index)
    return log2 if platform.scale == "log2" else 2**log2


def value_rows(values: pd.DataFrame, label: str = "{}") -> list[str]:
    """A tab-separated line for each probe, led by its id in the pattern `label`."""
    numbers = values.to_numpy()
    cells = ("\t%d" if numbers.dtype.kind == "i" else "\t%.4f") * numbers.shape[1]
    return [
        f"{label.format(probe)}{cells % tuple(row)}\n"
        for probe, row in zip(values.index, numbers.tolist(), strict=True)
    ]
