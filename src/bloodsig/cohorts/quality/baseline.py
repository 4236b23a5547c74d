"""Baseline characteristics: the outcome, age, sex and covariates, by group and overall."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.label_matching import OTHER, without_rare_labels
from bloodsig.outcomes.base import Outcome

OVERALL = "Overall"
_CODES = (0, 1, 2)  # a column of these alone, such as APOE4, is described by its counts
_FIGURES = ["mean", "sd", "median", "q1", "q3", "min", "max", "count", "percent"]
_COLUMNS = ["group", "samples", "people", "variable", "level", "n", "missing", *_FIGURES, "summary"]


def baseline(cohort: Cohort, covariates: pd.DataFrame, start: pd.Series | None) -> pd.DataFrame:
    """A row for each group and numeric variable, and for each group and level of a categorical one.

    `n` counts the group's people who have the variable, and is each percentage's denominator. Someone whose
    class changes counts once in each. `start` is the score whose change is the outcome, if it is one.
    """
    outcome = cohort.info.outcome
    variables = outcome.variables(cohort.design)
    labels = next((values for values in variables.values() if values.dtype == "category"), None)
    if labels is not None and "label" in cohort.design:  # a class can join several, such as kinds of control
        present = set(cohort.design["label"].tolist())
        held = [[label for label in each if label in present] for each in outcome.class_labels]
        variables[outcome.column] = cohort.design["label"].astype(pd.CategoricalDtype(list(chain(*held))))
        names = zip(labels.cat.categories, held, strict=True)
        labels = labels.cat.rename_categories([" / ".join(each) or name for name, each in names])
    if start is not None and labels is None:
        variables |= _decline(variables[outcome.column], outcome)
        if str(start.name).casefold() not in map(str.casefold, covariates):
            variables[str(start.name)] = start
    for covariate, values in covariates.items():
        numeric = pd.api.types.is_numeric_dtype(values)
        if not numeric:
            values = without_rare_labels(values, cohort.design["subject"])
        elif values.dropna().isin(_CODES).all():
            numeric, values = False, values.map("{:.0f}".format, na_action="ignore")
        variables[covariate] = values if numeric else values.mask(values == "").astype("category")
    table = pd.DataFrame(variables)
    people = cohort.design["subject"]
    stratified = "stratum" in cohort.design and (cohort.design["stratum"] != OTHER).any()
    by = cohort.design["stratum"] if stratified else labels
    groups = [] if by is None else list(table.groupby(by, observed=True))
    keys = [people] if labels is None else [people, labels]
    parts = [
        (
            {"group": group, "samples": len(part), "people": people[part.index].nunique()},
            _by_person(part, keys),
        )
        for group, part in [*groups, (OVERALL, table)]
    ]
    rows = [
        sizes | {"variable": variable} | row | {name: float(row.get(name, "nan")) for name in _FIGURES}
        for variable in table
        for sizes, part in parts
        for row in _describe(part[variable])
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _by_person(table: pd.DataFrame, keys: list[pd.Series]) -> pd.DataFrame:
    """Each person's mean of a number, and their first category."""
    if keys[0].is_unique:
        return table
    ways = {name: "first" if column.dtype == "category" else "mean" for name, column in table.items()}
    return table.groupby([key[table.index].to_numpy() for key in keys]).agg(ways)


def _decline(change: pd.Series, outcome: Outcome) -> dict[str, pd.Series]:
    """Who got worse, where the study says which way that is."""
    if outcome.direction is None:
        return {}
    sign, worse = ("<", change < 0) if outcome.direction == "better" else (">", change > 0)
    answers = worse.map({True: "yes", False: "no"}).where(change.notna())
    return {f"Declined ({outcome.column} {sign} 0)": answers.astype(pd.CategoricalDtype(["yes", "no"]))}


def _describe(column: pd.Series) -> Iterator[dict[str, Any]]:
    values = column.dropna()
    counts = {"n": len(values), "missing": len(column) - len(values)}
    if values.empty:
        yield {"level": "", **counts, "summary": ""}
    elif isinstance(values.dtype, pd.CategoricalDtype):
        for level, count in values.value_counts(sort=False).items():
            percent = 100 * count / len(values)
            yield {
                "level": level,
                **counts,
                "count": count,
                "percent": percent,
                "summary": f"{count} ({percent:.1f}%)",
            }
    else:
        mean, sd = values.mean(), values.std()
        quantiles = dict(
            zip(("min", "q1", "median", "q3", "max"), values.quantile([0, 0.25, 0.5, 0.75, 1]), strict=True)
        )
        digits = ".3g" if 0 < sd < 0.1 else ".2f"
        summary = f"{mean:{digits}}" + (f" ± {sd:{digits}}" if len(values) > 1 else "")
        yield {"level": "", **counts, "mean": mean, "sd": sd, **quantiles, "summary": summary}
