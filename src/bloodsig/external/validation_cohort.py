"""A validation cohort's outcomes, against which each model's predictions are scored."""

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.errors import examples
from bloodsig.external.decisions import roc_table
from bloodsig.external.expectation import judge
from bloodsig.external.scored_people import is_fallback
from bloodsig.outcomes.labels import Labels
from bloodsig.results.result_tables import ResultTables
from bloodsig.signature.signature import Signature
from bloodsig.stats.basic import correlate
from bloodsig.stats.calibration import calibration_tables
from bloodsig.stats.scored_samples import ScoredSamples
from bloodsig.stats.scorer import prediction_table
from bloodsig.table_codes import EXTERNAL, SIX_MONTH

MIN_STRATUM = 5  # people
FALLBACK_MONTHS = 6
LARGE_RAW_CHANGE, LARGE_SCALED_CHANGE = 3, 10


class ValidationCohort:
    def __init__(self, cohort: Cohort, lead: Signature, seed: int, knows_mean: bool) -> None:
        """`knows_mean` is whether a signature was adapted with the cohort's mean outcome. The null model
        then has it too."""
        self.cohort, self.outcome = cohort, lead.outcome
        adni, fallback = cohort.info.spec.adni_options, is_fallback(cohort)
        self.stretch = adni.horizon / FALLBACK_MONTHS if adni else 2.0
        main, short = cohort.design[~fallback], cohort.design[fallback]
        designs = {EXTERNAL: main, SIX_MONTH: short.assign(outcome=short["outcome"] * self.stretch)}
        self.designs = {estimate: design for estimate, design in designs.items() if len(design)}

        def scored(designs: dict[str, pd.DataFrame]) -> dict[str, ScoredSamples]:
            return {
                name: ScoredSamples(cohort.name, design, self.outcome, seed, lead.outcome_mean)
                for name, design in designs.items()
                if design["subject"].nunique() >= MIN_STRATUM
            }

        strata = dict(list(main.groupby("stratum"))) if "stratum" in main else {}
        self.estimates, self.strata = scored(designs), scored(strata)
        self.main, self.small_strata = self.estimates[EXTERNAL], [s for s in strata if s not in self.strata]
        self.known_mean = self.outcome.response(self.main.labels.y).mean(axis=0) if knows_mean else None
        guesses = {
            "mean": lead.outcome_mean if self.known_mean is None else self.known_mean
        } | self.outcome.constant_guesses
        self.null_models = {
            name: pd.DataFrame(np.tile(value, (len(cohort.design), 1)), cohort.design.index)
            for name, value in guesses.items()
        }

    def describe(self, results: ResultTables) -> None:
        """What holds for every signature: the null models, the strata and the 6-month pairs."""
        for name, constant in self.null_models.items():
            results.add_rows({"performance": self._performance(constant)}, model=name)
        if small := examples(self.small_strata):
            results.say("info", f"Strata with fewer than {MIN_STRATUM} people are not scored apart: {small}.")
        if SIX_MONTH in self.designs:
            results.add_rows({"external_linearity": self._linearity()})
            use = (
                "scored apart, as a sensitivity analysis"
                if SIX_MONTH in self.estimates
                else "too few to score"
            )
            results.say(
                "info",
                f"{len(self.designs[SIX_MONTH])} samples have only a 6-month follow-up. Their change is "
                f"multiplied by {self.stretch:g}, which assumes a steady rate, and they are {use}.",
            )

    def assess(self, signature: Signature, predicted: pd.DataFrame) -> dict[str, pd.DataFrame]:
        main, performance = self.main, self._performance(predicted)
        scorer, values = main.scorer, main.array(predicted)
        verdict = judge(performance[performance["estimate"] == EXTERNAL], main.labels, signature)
        nulls = [
            (metric.name, *scorer.estimate(values, metric, main.array(constant)), scorer.samples, name)
            for name, constant in self.null_models.items()
            for metric in scorer.errors
        ]
        tables = {
            "performance": performance,
            "predictions": self._predictions(predicted),
            "external_verdict": pd.DataFrame([verdict | {"people": main.design["subject"].nunique()}]),
            "external_nulls": pd.DataFrame(
                nulls, columns=["metric", "value", "low", "high", "n", "null_model"]
            ),
        }
        calibration = calibration_tables(
            main.labels,
            self.outcome.expected(values[0]),
            signature.residual_quantiles,
            self.known_mean is not None,
        )
        tables |= {f"external_{name}": table for name, table in calibration.items()}
        if self.strata:
            tables["roc"] = pd.concat(
                roc_table(stratum.scorer, stratum.array(predicted), name)
                for name, stratum in self.strata.items()
            ).assign(estimate=EXTERNAL)
            tables["external_strata"] = pd.concat(
                stratum.scores(predicted).assign(stratum=name) for name, stratum in self.strata.items()
            )
        return tables

    def _performance(self, predicted: pd.DataFrame | pd.Series) -> pd.DataFrame:
        return pd.concat(
            scored.scores(predicted).assign(estimate=name) for name, scored in self.estimates.items()
        )

    def _predictions(self, predicted: pd.DataFrame) -> pd.DataFrame:
        parts = []
        for estimate, design in self.designs.items():
            names = pd.DataFrame({"cohort": self.cohort.name, "sample": design.index})
            table = prediction_table(
                names, Labels.of(design, self.outcome), predicted.loc[design.index].to_numpy()[None]
            )
            stratum = {"stratum": design["stratum"].to_numpy()} if "stratum" in design else {}
            parts.append(table.assign(estimate=estimate, **stratum))
        return pd.concat(parts)

    def _linearity(self) -> pd.DataFrame:
        """Whether a 6-month change can stand for a longer one."""
        scaled = self.designs[SIX_MONTH]["outcome"]
        design = self.cohort.design.loc[scaled.index]
        raw = design["outcome"]
        people = design.groupby("subject")[["months", "outcome"]].mean()
        trend = correlate(people["months"], people["outcome"], ranks=False)
        rows = [
            ("share_unchanged", (raw == 0).mean(), np.nan),
            (f"share_raw_over_{LARGE_RAW_CHANGE}", (raw.abs() > LARGE_RAW_CHANGE).mean(), np.nan),
            (f"share_scaled_over_{LARGE_SCALED_CHANGE}", (scaled.abs() > LARGE_SCALED_CHANGE).mean(), np.nan),
            ("pearson_months_change", trend.value, trend.p_value),
        ]
        return pd.DataFrame(rows, columns=["check", "value", "p_value"]).assign(
            n=len(raw), factor=self.stretch
        )
