"""Running a study from Python."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from bloodsig.errors import InputError
from bloodsig.pipeline.in_memory import run_frames
from bloodsig.pipeline.keywords import study_from_keywords
from bloodsig.pipeline.local import run_study
from bloodsig.pipeline.results import Results
from bloodsig.pipeline.steps.report import Report


def discover(
    expression: pd.DataFrame,
    samples: pd.DataFrame,
    outcome: Mapping[str, Any],
    *,
    name: str = "discovery",
    seed: int = 42,
    compare: Sequence[Any] | None = None,
    decision: Mapping[str, float] | None = None,
    risk_bands: Sequence[Mapping[str, Any]] | None = None,
    hgnc: str | PathLike[str] | None = None,
    jobs: int = 1,
    **settings: Any,
) -> Results:
    """Find a signature in one cohort, and test whether it is real.

    It gives the tables that `bloodsig run` gives, and writes no file until `Results.save`.

    Parameters
    ----------
    expression : DataFrame
        A row for each sample, and a column for each gene or probe.
    samples : DataFrame
        The outcome and the other variables, with the same sample ids as its index.
    outcome : dict
        What to predict, as in a study file: ``{"column": "Age"}``,
        ``{"column": "status", "case": "AD", "control": "CTL"}``,
        ``{"column": "status", "order": ["CTL", "MCI", "AD"]}`` or
        ``{"time": "months", "event": "converted"}``.
    name : str
        The name of the study, and of its cohort.
    seed : int
        Decides the folds, the permutations and the bootstrap samples.
    compare : list, optional
        Published signatures to score on the same people: each a dict, or the path of a file.
    decision : dict, optional
        The `sensitivity` or `specificity` at which to set a threshold, and the `prevalence` to expect.
    risk_bands : list of dict, optional
        Names for ranges of predictions: each has a `name`, and `at_least` or `at_most`.
    hgnc : str or path, optional
        HGNC's table of gene names, or "download".
    jobs : int
        Cores to use. It changes no result.
    **settings
        Any key of a study file's cohort, such as `scale`, `subject`, `strata`, `batch`, `covariates`,
        `cell_counts`, `where` or `annotation`; and any key of its `discovery` section, such as `selectors`,
        `panel`, `folds`, `repeats`, `permutations` or `max_features`. docs/study.md describes them all.
        Paths are relative to the working directory.

    Returns
    -------
    Results

    Raises
    ------
    InputError
        For bad data or settings. The message names the cause.
    """
    _check_counts(jobs=jobs)
    top = {"name": name, "seed": seed, "outcome": outcome, "hgnc": hgnc}
    top |= {"compare": compare, "decision": decision, "risk_bands": risk_bands}
    return run_frames(study_from_keywords(top, settings), expression, samples, jobs)


def run(
    study: str | PathLike[str],
    outdir: str | PathLike[str] = "results",
    *,
    workdir: str | PathLike[str] | None = None,
    jobs: int | None = None,
    shards: int | None = None,
    progress: bool = False,
) -> Results:
    """Run a study file and write its results, as `bloodsig run` does.

    Parameters
    ----------
    study : str or path
        The study file.
    outdir : str or path
        The results folder. Giving it again resumes.
    workdir : str or path, optional
        Keeps each step's output, with participant data. By default it is beside `outdir`: results-work.
    jobs : int, optional
        Processes to use; by default, all usable cores. It changes no result.
    shards : int, optional
        Pieces to cut the long work into; by default, about 5 seconds each. It changes no result.
    progress : bool
        Whether to show progress bars.

    Returns
    -------
    Results

    Raises
    ------
    InputError
        For bad data or settings. The message names the cause, and earlier results stay as they were.
    """
    _check_counts(jobs=jobs, shards=shards)
    work = Path(workdir).expanduser() if workdir else None
    finished = run_study(Path(study).expanduser(), Path(outdir).expanduser(), jobs, shards, work, progress)
    return Report.load(finished.report).results


def _check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and not (isinstance(count, Integral) and count >= 1):
            raise InputError(f"`{name}` must be a whole number from 1, not {count!r}.")
