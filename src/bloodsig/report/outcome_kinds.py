"""All that the report says or draws differently for each kind of outcome. A kind is a class and a line."""

import pandas as pd
from matplotlib.axes import Axes

from bloodsig.report.figures import prediction_plots
from bloodsig.report.figures.drawing import Mark
from bloodsig.report.wording import numbers
from bloodsig.study import OutcomeSpec


class OutcomeWording:
    """For a number. The other kinds replace what differs."""

    metric = "r2"
    metric_meaning = (
        "R² is the share of the outcome's variance that is predicted (1 \N{MINUS SIGN} SSE/SST): 0 is no "
        "better than the mean, and 1 is perfect."
    )
    regression = "linear"
    fixed_penalty_comparator = "an elastic net"  # on all features, where the study fixes the penalty
    fold_strata = "outcome quartile"
    bootstrap_strata = ""
    subgroup_caveat = " A group whose outcome varies more has larger errors, however good the model."
    figure_name, figure_title = "observed_predicted", "Observed against predicted"
    plot_caption = "Each point is a sample, and the diagonal is perfect prediction."
    predicts_probability = False

    def __init__(self, spec: OutcomeSpec) -> None:
        self.spec, self.column = spec, spec.column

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

    def counts(self, observed: pd.Series) -> str:
        """How many samples had each outcome, where that can be counted."""
        return ""

    def cohort_counts(self, cohort: pd.Series) -> str:
        """The same, from a row of the `cohorts` table."""
        return ""

    def draw_predictions(self, ax: Axes, rows: pd.DataFrame, title: str, mark: Mark) -> None:
        first = rows[rows["repeat"] == rows["repeat"].min()]
        prediction_plots.observed_against_predicted(ax, first, title, self.column, mark)

    def draw_calibration(self, ax: Axes, bins: pd.DataFrame) -> None:
        prediction_plots.calibration(ax, bins, "Mean prediction", f"Mean {self.column}")


class Binary(OutcomeWording):
    metric = "auroc"
    metric_meaning = (
        "AUROC is the probability that a case scores higher than a control: 0.5 is chance, and 1 is perfect."
    )
    regression = "logistic"
    fixed_penalty_comparator = "ridge regression"
    fold_strata = bootstrap_strata = "class"
    subgroup_caveat = ""
    figure_name, figure_title = "roc_calibration", "ROC curve and calibration"
    plot_caption = "The diagonal of a ROC curve is chance."
    predicts_probability = True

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

    def counts(self, observed: pd.Series) -> str:
        return self.cohort_counts(pd.Series({"cases": observed.sum(), "controls": (1 - observed).sum()}))

    def cohort_counts(self, cohort: pd.Series) -> str:
        return f"{numbers.counted(cohort['cases'], 'case')}, {numbers.counted(cohort['controls'], 'control')}"

    def draw_predictions(self, ax: Axes, rows: pd.DataFrame, title: str, mark: Mark) -> None:
        prediction_plots.roc(ax, rows, title, mark.colour)

    def draw_calibration(self, ax: Axes, bins: pd.DataFrame) -> None:
        prediction_plots.calibration(ax, bins, "Predicted probability", "Share who are cases", shares=True)


class Ordered(OutcomeWording):
    @property
    def name(self) -> str:
        return f"{self.column} ({' < '.join(self.spec.order)})"


class Survival(OutcomeWording):
    @property
    def name(self) -> str:
        return f"time to {self.spec.event} ({self.spec.time})"


_KINDS = {"continuous": OutcomeWording, "binary": Binary, "ordered": Ordered, "survival": Survival}


def wording_of(spec: OutcomeSpec) -> OutcomeWording:
    return _KINDS[spec.kind](spec)
