"""A first study file, from what the user's own files show. Whatever is a choice is marked as one."""

import re
from collections.abc import Iterable, Iterator, Mapping

import pandas as pd
import yaml

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.errors import InputError
from bloodsig.ingest.labels import label_key, one_spelling
from bloodsig.ingest.scales import detect_scale
from bloodsig.ingest.tables.text import plain_name
from bloodsig.ingest.variables import (
    OUTCOME_COMPANIONS,
    numeric_share,
    person_columns,
    repeating_person_column,
)

_CONTROLS = ("control", "controls", "ctl", "ctrl", "healthy", "healthy control", "hc", "normal", "cn")
_BATCH = re.compile(r".*(batch|plate)(id|no|number)?|site|centre|center|chip|run")
_COVARIATES = ("age", "sex", "gender", "education", "apoe4", "bmi")
_MOST_LABELS = 12
_MOST_CODES = 4
_MOST_COLUMNS = 60


def draft_study(name: str, raw: RawCohort, origin: Mapping[str, str]) -> str:
    """`origin` holds the keys that say where the cohort is, such as `expression` and `samples`."""
    table = raw.samples[raw.samples.index.isin(raw.expression.index)]
    samples, features = len(table), raw.expression.shape[1]
    lines = [
        f"# A draft for {samples:,} samples and {features:,} features. Read it, then run `bloodsig check`.",
        f"name: {_scalar(name)}",
        "seed: 42",
        *(["simulated: true"] if raw.simulated else []),
        "",
        *_outcome(table, adni="adni" in origin),
        "",
        "cohorts:",
        f"  - name: {_scalar(name)}",
        "    role: discovery",
        *(f"    {key}: {_scalar(path)}" for key, path in origin.items()),
        *(f"    {line}" for line in _cohort_keys(raw, table, adni="adni" in origin)),
    ]
    return "\n".join(lines) + "\n"


def _outcome(table: pd.DataFrame, adni: bool) -> Iterator[str]:
    hidden = {
        *person_columns(table),
        *(f"{name}_{suffix}" for name in table for suffix in OUTCOME_COMPANIONS),
    }
    columns = {name: one_spelling(table[name]) for name in table if name not in hidden}
    counts = {name: column[column != ""].value_counts() for name, column in columns.items()}
    plain = [
        (name, labels.index[::-1] if label_key(labels.index[0]) in _CONTROLS else labels.index)
        for name, labels in counts.items()
        if len(labels) == 2 and sum(label_key(label) in _CONTROLS for label in labels.index) == 1
    ]
    if adni:
        yield "# CHECK: this is the usual outcome for ADNI. CDRSB_change and ADAS13_change are others."
        yield "outcome: {column: MMSE_change}"
    elif len(plain) == 1:
        name, (case, control) = plain[0]
        yield "# CHECK: this is a guess, from the one column that has a control label and one other."
        yield f"outcome: {{column: {_scalar(name)}, case: {_list([case])}, control: {_list([control])}}}"
    else:
        yield "# CHOOSE the outcome. The study does not run until you do."
        yield "outcome:"
    yield "# For a number write {column: NAME}; for labels, {column: NAME, case: [LABEL], control: [LABEL]}."
    yield "# Columns that vary:"
    described = [(name, _describe(columns[name], labels)) for name, labels in counts.items()]
    yield from [f"#   {_scalar(name)}: {text}" for name, text in described if text][:_MOST_COLUMNS]


def _describe(column: pd.Series, counts: pd.Series) -> str:
    numeric = numeric_share(column) == 1
    if 2 <= len(counts) <= (_MOST_CODES if numeric else _MOST_LABELS) and counts.max() > 1:
        return ", ".join(f"{_scalar(str(label))} ({count:,})" for label, count in counts.items())
    if len(counts) >= 2 and numeric and (column != column.index).any():
        return f"numbers, for {counts.sum():,} samples"
    return ""


def _cohort_keys(raw: RawCohort, table: pd.DataFrame, adni: bool) -> Iterator[str]:
    if not adni:
        try:
            yield f"scale: {detect_scale(raw.expression)}  # recognised from the values"
        except InputError as error:
            yield f"scale:  # CHOOSE. {error}"
        if subject := repeating_person_column(table) or next(iter(person_columns(table)), None):
            key = "subject" if (one_spelling(table[subject]) != "").any() else "# subject"
            yield f"{key}: {_scalar(subject)}  # CHECK: samples with the same value are one person's"
        else:
            yield "# subject: COLUMN  # needed if anyone has several samples"
        if "symbol" not in raw.features:
            annotation = _scalar(raw.platform or "FILE")
            yield f"# annotation: {annotation}  # needed if the feature ids are not gene symbols"
    varied = [name for name in table if one_spelling(table[name]).nunique() > 1]
    batch = next((name for name in varied if _BATCH.fullmatch(plain_name(name))), "COLUMN")
    yield f"# batch: {_scalar(batch)}"
    yield f"# covariates: {_list([name for name in varied if plain_name(name) in _COVARIATES] or ['COLUMN'])}"
    yield "# where: {Phase: ADNIGO, VISCODE2: m48}" if adni else "# where: {COLUMN: [VALUE]}"


def _scalar(text: str) -> str:
    """YAML for this text, on one line, so that it is safe in a comment too."""
    if re.fullmatch(r"\w[\w./-]*", text) and text != "null":
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=float("inf")).strip()


def _list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(_scalar, texts))}]"
