"""All that the report says or draws differently for each kind of outcome. A kind is a class and a line."""

from collections.abc import Callable

import pandas as pd
from matplotlib.axes import Axes

from bloodsig.outcomes import outcome_of
from bloodsig.outcomes.metrics import Metric
from bloodsig.report.figures import prediction_plots
from bloodsig.report.figures.drawing import Mark
from bloodsig.report.wording import labels, numbers
from bloodsig.study import OutcomeSpec


class OutcomeWording:
    """For a number. The other kinds replace what differs."""

    regression = "linear"
    fixed_penalty_comparator = "an elastic net"  # on all features, where the study fixes the penalty
    fold_strata = "outcome quartile"
    bootstrap_strata = ""
    subgroup_caveat = " A group whose outcome varies more has larger errors, however good the model."
    figure_name, figure_title = "observed_predicted", "Observed against predicted"
    plot_caption = "Each point is a sample, and the diagonal is perfect prediction."
    higher = "a higher outcome"  # what a higher score predicts
    score_on_top = False  # whether a good model leaves the plot's upper right corner empty, not its lower

    def __init__(self, spec: OutcomeSpec) -> None:
        self.spec, self.column, self.analysed = spec, spec.column, outcome_of(spec)
        self.primary, self.pooled = self.analysed.primary, self.analysed.pooled

    def metric(self, name: str) -> Metric:
        return self.analysed.metric(name)

    def label(self, metric: str) -> str:
        return self.metric(metric).label

    def metric_meaning(self, metric: str) -> str:
        if metric == self.pooled:
            return "Pearson r is the correlation of predicted and observed: 0 is chance, and 1 is perfect."
        return (
            "R² is the share of the outcome's variance that is predicted (1 \N{MINUS SIGN} SSE/SST): 0 is no "
            "better than the mean, and 1 is perfect."
        )

    def methods(self, cite: Callable[..., str]) -> list[str]:
        """What the methods must say of this kind alone."""
        return []

    @property
    def name(self) -> str:
        return self.column

    @property
    def predicted(self) -> str:
        """What a coefficient changes."""
        return f"predicted {self.column}"

    def effect(self, coefficient: float, role: str) -> str:
        """A word or two on what more of a gene predicts."""
        return role

    @property
    def effect_meaning(self) -> str:
        if self.spec.direction is None:
            return f"More of a gene either raises or lowers the predicted {self.column}."
        worse = "lower" if self.spec.direction == "better" else "higher"
        return (
            f"Harmful means that more of the gene predicts a {worse} {self.column}, which is worse. It does "
            "not mean that the gene is a cause."
        )

    def counts(self, predictions: pd.DataFrame) -> str:
        """How many samples had each outcome, where that can be counted."""
        return ""

    def cohort_counts(self, cohort: pd.Series) -> str:
        """The same, from a row of the `cohorts` table."""
        return ""

    def draw_predictions(self, ax: Axes, rows: pd.DataFrame, title: str, mark: Mark) -> None:
        prediction_plots.observed_against_predicted(ax, _first_repeat(rows), title, self.column, mark)

    def draw_calibration(self, ax: Axes, bins: pd.DataFrame, title: str = "Calibration") -> None:
        prediction_plots.calibration(ax, bins, title, "Mean prediction", f"Mean {self.column}")


class Binary(OutcomeWording):
    regression = "logistic"
    fixed_penalty_comparator = "ridge regression"
    fold_strata = bootstrap_strata = "class"
    subgroup_caveat = ""
    figure_name, figure_title = "roc_calibration", "ROC curve and calibration"
    plot_caption = "The diagonal of a ROC curve is chance."

    def metric_meaning(self, metric: str) -> str:
        return (
            "AUROC is the probability that a case scores higher than a control: 0.5 is chance, and 1 is "
            "perfect."
        )

    @property
    def case(self) -> str:
        return " or ".join(self.spec.case)

    @property
    def name(self) -> str:
        return f"{self.column} ({self.case} against {' or '.join(self.spec.control)})"

    @property
    def predicted(self) -> str:
        return "log-odds"

    def effect(self, coefficient: float, role: str) -> str:
        return "raises the odds" if coefficient > 0 else "lowers the odds" if coefficient else role

    @property
    def effect_meaning(self) -> str:
        return f"The odds are those of {self.column} being {self.case}. A gene need not be a cause."

    def counts(self, predictions: pd.DataFrame) -> str:
        cases = predictions["observed"].sum()
        return self.cohort_counts(pd.Series({"cases": cases, "controls": len(predictions) - cases}))

    def cohort_counts(self, cohort: pd.Series) -> str:
        return f"{numbers.counted(cohort['cases'], 'case')}, {numbers.counted(cohort['controls'], 'control')}"

    def draw_predictions(self, ax: Axes, rows: pd.DataFrame, title: str, mark: Mark) -> None:
        prediction_plots.roc(ax, rows, title, mark.colour)

    def draw_calibration(self, ax: Axes, bins: pd.DataFrame, title: str = "Calibration") -> None:
        prediction_plots.calibration(ax, bins, title, "Predicted probability", "Share who are cases", True)


class Ordered(OutcomeWording):
    regression = "proportional-odds"
    fixed_penalty_comparator = "ridge regression"
    fold_strata = bootstrap_strata = "level"
    subgroup_caveat = ""
    higher = "a later level"
    figure_name, figure_title = "predicted_levels", "Predicted level and calibration"
    plot_caption = (
        "Levels count from 0. Boxes hold the median and quartiles, and whiskers reach the 5th and 95th "
        "percentiles."
    )

    def metric_meaning(self, metric: str) -> str:
        return (
            f"The {self.label(metric)} is the probability that, of two people at different levels, the one "
            "at the later level scores higher: 0.5 is chance, and 1 is perfect."
        )

    def methods(self, cite: Callable[..., str]) -> list[str]:
        return [
            f"One score gave each level's probability by a proportional-odds model {cite('mccullagh')}. The "
            "prediction was the expected level, counted from 0, and each cut between levels had an AUROC."
        ]

    @property
    def name(self) -> str:
        return f"{self.column} ({' < '.join(self.spec.order)})"

    @property
    def predicted(self) -> str:
        return "log-odds of a later level"

    def effect(self, coefficient: float, role: str) -> str:
        return "a later level" if coefficient > 0 else "an earlier level" if coefficient else role

    @property
    def effect_meaning(self) -> str:
        return f"More of a gene predicts a later or an earlier level of {self.name}. It need not be a cause."

    def counts(self, predictions: pd.DataFrame) -> str:
        at = enumerate(self.spec.order)
        return ", ".join(f"{(predictions['observed'] == rank).sum():,} {level}" for rank, level in at)

    def draw_predictions(self, ax: Axes, rows: pd.DataFrame, title: str, mark: Mark) -> None:
        prediction_plots.by_level(ax, _first_repeat(rows), title, self.spec, mark.colour)

    def draw_calibration(self, ax: Axes, bins: pd.DataFrame, title: str = "Calibration") -> None:
        prediction_plots.calibration(ax, bins, title, "Mean predicted level", "Mean observed level")


class Survival(OutcomeWording):
    regression = "Cox"
    fixed_penalty_comparator = "ridge regression"
    fold_strata, bootstrap_strata = "event and follow-up past the horizon", "event"
    subgroup_caveat = ""
    figure_name, figure_title = "risk_calibration", "Predicted risk and calibration"
    plot_caption = (
        "Filled points are events, open ones are censored, and the dashed line is the horizon, by which the "
        "risk is predicted."
    )
    score_on_top = True
    higher = "an earlier event"

    def metric_meaning(self, metric: str) -> str:
        return (
            f"{self.label(metric)} is the probability that, of two people, the one whose event comes first "
            "scores higher: 0.5 is chance, and 1 is perfect."
        )

    def methods(self, cite: Callable[..., str]) -> list[str]:
        return [
            f"A Cox model {cite('cox')} with Breslow's handling of ties gave the risk by the horizon, "
            f"{self.horizon}. Selectors saw martingale residuals. The AUC, Brier score and calibration at "
            "the horizon were weighted by the inverse probability of censoring. Kaplan-Meier curves grouped "
            "held-out people by thirds of the training scores, and proportional hazards were tested on "
            f"Schoenfeld residuals {cite('grambsch')}."
        ]

    @property
    def event(self) -> str:
        return labels.listed(self.spec.case, "or") if self.spec.case else str(self.spec.event)

    @property
    def horizon(self) -> str:
        return f"{self.spec.time} = {self.spec.horizon:g}"

    @property
    def name(self) -> str:
        return f"time to the event ({self.event})"

    @property
    def predicted(self) -> str:
        return "log hazard"

    def effect(self, coefficient: float, role: str) -> str:
        return "raises the risk" if coefficient > 0 else "lowers the risk" if coefficient else role

    @property
    def effect_meaning(self) -> str:
        return f"The risk is that of the event ({self.event}). A gene need not be a cause."

    def counts(self, predictions: pd.DataFrame) -> str:
        return numbers.counted(predictions["event"].sum(), "event")

    def cohort_counts(self, cohort: pd.Series) -> str:
        return numbers.counted(cohort["events"], "event")

    def draw_predictions(self, ax: Axes, rows: pd.DataFrame, title: str, mark: Mark) -> None:
        prediction_plots.time_against_risk(ax, _first_repeat(rows), title, self.spec, mark)

    def draw_calibration(self, ax: Axes, bins: pd.DataFrame, title: str = "Calibration") -> None:
        prediction_plots.calibration(ax, bins, title, "Predicted risk", "Observed risk", True)


def _first_repeat(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["repeat"] == rows["repeat"].min()]


_KINDS = {"continuous": OutcomeWording, "binary": Binary, "ordered": Ordered, "survival": Survival}


def wording_of(spec: OutcomeSpec) -> OutcomeWording:
    return _KINDS[spec.kind](spec)
