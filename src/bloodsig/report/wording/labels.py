"""The reader's words for the tables' codes. An optimistic estimate is called so here, and so everywhere."""

from collections.abc import Iterable

import pandas as pd

from bloodsig.analyses.terms import COMPOSITE
from bloodsig.analyses.validation import UNADJUSTED
from bloodsig.analyses.validation_cohort import SIX_MONTH
from bloodsig.evaluation.model_list import EXTERNAL
from bloodsig.evaluation.scoring import CORRECTED
from bloodsig.outcomes.metrics import NAMES
from bloodsig.study.discovery import GIVEN_PANEL

SELECTED_ON_ALL, IN_SAMPLE = OPTIMISTIC = ("selected_on_all", "in_sample")

MODELS = {
    "markov_blanket": "Markov blanket",
    "stability": "Stability selection",
    "forward": "Forward selection",
    GIVEN_PANEL: "Given panel",
    "published": "Published coefficients",
    "mean": "Training mean",
    "zero": "Always zero",
    "all_features": "All features",
    "covariates": "Covariates",
    "cells": "Cell mix",
}
_ESTIMATES = {
    "nested": "Nested",
    "given_panel": "Cross-validated",
    CORRECTED: "Nested, corrected for selector choice",
    SELECTED_ON_ALL: "Genes chosen on all samples (optimistic)",
    IN_SAMPLE: "In-sample (optimistic)",
    EXTERNAL: "External",
    SIX_MONTH: "6-month pairs, scaled (sensitivity only)",
    UNADJUSTED: "External, not standardised",
}
SENSITIVITY_ONLY = " (sensitivity only)"
ARMS = {
    "target_only": "Target only",
    "source_only": "Source only",
    "source_plus_target_raw": "Both, uncorrected",
    "source_plus_target_combat_frozen": "Both, frozen ComBat",
    "source_plus_target_combat_transductive": f"Both, transductive ComBat{SENSITIVITY_ONLY}",
    "source_only_combat_transductive": f"Source, transductive ComBat{SENSITIVITY_ONLY}",
}
RANKINGS = {
    "var": "Variance",
    "de_ttest": "t-test",
    "agora_only": "Gene list, variance",
    "de_agora_intersection": "Gene list, t-test",
}
FAMILIES = {"logistic": "Logistic regression", "linear_svm": "Linear SVM", "random_forest": "Random forest"}


def model(code: str) -> str:
    first, *added = (MODELS.get(part, part) for part in code.split("+"))
    return " + ".join([first, *map(str.lower, added)])


def models(codes: Iterable[str]) -> list[str]:
    return [model(code) for code in codes]


def estimate(code: str) -> str:
    return _ESTIMATES.get(code, code)


def held_out_estimate(model: str) -> str:
    """A given panel's estimate is not nested, because its selection was not repeated in the folds."""
    return "given_panel" if model == GIVEN_PANEL else "nested"


def metric(code: str) -> str:
    return NAMES.get(code, code)


def genes(rows: pd.DataFrame) -> list[str]:
    """Each row's symbol; its feature id where it has none, and both where two features share a symbol."""
    features_of = rows.groupby("symbol")["feature"].nunique()
    return [
        feature if not symbol else f"{symbol} ({feature})" if features_of[symbol] > 1 else symbol
        for feature, symbol in zip(rows["feature"], rows["symbol"], strict=True)
    ]


def terms(rows: pd.DataFrame) -> list[str]:
    """For tables that hold the composite score among the genes."""
    named = zip(rows["kind"], genes(rows), strict=True)
    return ["Composite score" if kind == COMPOSITE else gene for kind, gene in named]


def listed(names: Iterable[object]) -> str:
    *first, last = map(str, names)
    return f"{', '.join(first)} and {last}" if first else last
