"""The benchmark's words, and its result in brief. Sensitivity-only arms count towards nothing here."""

from collections.abc import Iterator

import pandas as pd

from bloodsig.outcomes.metrics import ALPHA
from bloodsig.report import numbers
from bloodsig.report.blocks import Block, Table, Verdict
from bloodsig.report.results import Results, where

ARMS = {
    "target_only": "Target only",
    "source_only": "Source only",
    "source_plus_target_raw": "Both, uncorrected",
    "source_plus_target_combat_frozen": "Both, frozen ComBat",
    "source_plus_target_combat_transductive": "Both, transductive ComBat (sensitivity only)",
    "source_only_combat_transductive": "Source, transductive ComBat (sensitivity only)",
}
MODES = {
    "var": "Variance",
    "de_ttest": "t-test",
    "agora_only": "Gene list, variance",
    "de_agora_intersection": "Gene list, t-test",
}
FAMILIES = {"logistic": "Logistic regression", "linear_svm": "Linear SVM", "random_forest": "Random forest"}


def named(results: Results, table: str) -> pd.DataFrame:
    """A benchmark table with the reader's words for its `direction` and `setting`."""
    rows = results.table(table)
    if rows.empty:
        return rows
    setting = rows["feature_mode"].map(MODES) + ", top " + rows["top_n"].map("{:,}".format)
    return rows.assign(direction=rows["source"] + " → " + rows["target"], setting=setting)


def verdict(results: Results) -> Verdict:
    null = results.table("benchmark_null")
    if results.table("benchmark").empty:
        return Verdict("unclear", "The benchmark could fit no model. Its section says why.")
    if null.empty:
        return Verdict("unclear", "The benchmark was not tested against chance. It ran no permutations.")
    beaten, settings = int((null["p_adjusted"] <= ALPHA).sum()), numbers.counted(len(null), "setting")
    permutations = null["permutations"].min()
    detail = (
        f"That is by {numbers.counted(permutations, 'permutation')}, at a false discovery rate of {ALPHA}."
    )
    if beaten:
        return Verdict(
            "yes", f"Models trained in their own cohort beat chance in {beaten} of {settings}. {detail}"
        )
    if null["p_value"].min() * (permutations + 1) < 1.5:
        return Verdict(
            "unclear",
            f"The benchmark cannot tell its models from chance. Some beat all {permutations:,} permutations, "
            f"but that is too few to stand adjustment for {settings}.",
        )
    return Verdict("no", f"Models trained in their own cohort beat chance in none of {settings}. {detail}")


def overview(results: Results) -> Iterator[Block]:
    scores = where(named(results, "benchmark"), sensitivity_only=False)
    if scores.empty:
        return
    differences, rows = named(results, "benchmark_differences"), []
    for (direction, arm), own in scores.groupby(["direction", "arm"], sort=False):
        paired = where(differences, direction=direction, arm=arm)
        clear = paired["difference"][paired["p_adjusted"] <= ALPHA]
        tally = [f"{side.sum()} of {len(paired)}" if len(paired) else "" for side in (clear > 0, clear < 0)]
        auroc = own["auroc"]
        spread = numbers.span(auroc.min(), auroc.max()) if len(own) > 1 else ""
        rows.append((direction, ARMS[arm], numbers.number(auroc.median()), spread, *tally))
    names = ["Source → target", "Trained on", "Median AUROC", "Range over settings", "Better", "Worse"]
    table = pd.DataFrame(rows, columns=names)
    table["Source → target"] = table["Source → target"].mask(table["Source → target"].duplicated(), "")
    caption = (
        "AUROC on the target's test samples, over the feature settings. Better and worse count the "
        f"settings that differ from target only, at an adjusted p of {ALPHA} or less."
    )
    yield Table(caption, dict(table.items()), ["benchmark", "benchmark_differences"])
