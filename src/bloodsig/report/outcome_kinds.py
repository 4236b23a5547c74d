"""What the report says or draws for each kind of outcome, beyond its own `words`."""

from collections.abc import Callable, Mapping
from itertools import combinations
from types import MappingProxyType

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bloodsig.outcomes.base import Outcome
from bloodsig.outcomes.metrics import Metric
from bloodsig.report.figures import prediction_plots
from bloodsig.report.figures.drawing import GREY, SERIES, Key, Mark
from bloodsig.report.wording import display, numbers
from bloodsig.signature.file import Site


class OutcomeWording:
    """A kind replaces what it can say or draw better."""

    figure_name, figure_title = "observed_predicted", "Observed against predicted"
    plotted_table = "predictions"  # whose rows `draw_predictions` takes
    whole_cohort: Mapping[str, str] = MappingProxyType({})  # which of them are about no single stratum
    plot_caption = "Each point is a sample, and the diagonal is perfect prediction."
    rank_correlation = "Spearman r"
    higher = "a higher outcome"  # what a higher score predicts
    score_on_top = False  # whether a good model leaves the plot's upper right corner empty, not its lower

    def __init__(self, spec: Outcome) -> None:
        self.spec, self.column, self.words = spec, spec.column, spec.words
        self.primary, self.pooled = spec.primary, spec.pooled

    def metric(self, name: str) -> Metric:
        return self.spec.metric(name)

    def label(self, metric: str) -> str:
        return self.metric(metric).label

    def methods(self, cite: Callable[..., str]) -> list[str]:
        """What the methods must say of this kind alone."""
        return []

    def from_score(self, site: Site) -> list[str]:
        """The equation's last lines, which turn a score into a prediction."""
        if self.spec.score_names:
            return ["probability of a class = exp(its score) / the sum of exp(score) over all classes"]
        return [
            "The score is the "
            f"{'predicted ' + self.column if self.spec.predicts_value else self.words.score}."
        ]

    @property
    def name(self) -> str:
        return self.column

    @property
    def correlate(self) -> str:
        """What a positive correlation with the outcome is with."""
        return self.column

    @property
    def contrast(self) -> str:
        """What follows "the change in a gene"."""
        return f"per unit of {self.column}"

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

    @property
    def plot_key(self) -> Key:
        """What tells the series apart, where `draw_predictions` draws more than one."""
        return []

    def draw_predictions(self, ax: Axes, rows: pd.DataFrame, title: str, mark: Mark) -> None:
        prediction_plots.observed_against_predicted(ax, first_repeat(rows), title, self.column, mark)

    def draw_calibration(self, ax: Axes, bins: pd.DataFrame, title: str = "Calibration") -> None:
        prediction_plots.calibration(ax, bins, title, "Mean prediction", f"Mean {self.column}")


def first_repeat(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["repeat"] == rows["repeat"].min()]


class BinaryWording(OutcomeWording):
    figure_name, figure_title = "roc_calibration", "ROC curve and calibration"
    plotted_table, whole_cohort = "roc", MappingProxyType({"stratum": ""})
    plot_caption = "The diagonal of a ROC curve is chance."

    @property
    def case(self) -> str:
        return " or ".join(self.spec.case)

    @property
    def name(self) -> str:
        return f"{self.column} ({self.case} against {' or '.join(self.spec.control)})"

    @property
    def contrast(self) -> str:
        return f"from controls to {self.case}"

    def from_score(self, site: Site) -> list[str]:
        return [
            f"probability of {self.case} = 1 / (1 + exp(-score)), where {site.outcome_mean:.1%} are cases",
            f"The call is positive at {site.outcome_mean if site.threshold is None else site.threshold:.6g} "
            "or more.",
        ]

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
        prediction_plots.roc(ax, [(rows, mark)], title)

    def draw_calibration(self, ax: Axes, bins: pd.DataFrame, title: str = "Calibration") -> None:
        prediction_plots.calibration(ax, bins, title, "Predicted probability", "Share who are cases", True)


class OrderedWording(OutcomeWording):
    higher = "a later level"
    figure_name, figure_title = "predicted_levels", "Predicted level and calibration"
    plot_caption = (
        "Levels count from 0. Boxes hold the median and quartiles, and whiskers reach the 5th and 95th "
        "percentiles."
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
    def contrast(self) -> str:
        return f"per level of {self.column}"

    def from_score(self, site: Site) -> list[str]:
        cuts = zip(self.spec.order[1:], site.baseline["cuts"], strict=True)
        return [f"probability of {level} or above = 1 / (1 + exp({cut:.6g} - score))" for level, cut in cuts]

    def effect(self, coefficient: float, role: str) -> str:
        return "a later level" if coefficient > 0 else "an earlier level" if coefficient else role

    @property
    def effect_meaning(self) -> str:
        return f"More of a gene predicts a later or an earlier level of {self.name}. It need not be a cause."

    def counts(self, predictions: pd.DataFrame) -> str:
        at = enumerate(self.spec.order)
        return ", ".join(f"{(predictions['observed'] == rank).sum():,} {level}" for rank, level in at)

    def draw_predictions(self, ax: Axes, rows: pd.DataFrame, title: str, mark: Mark) -> None:
        prediction_plots.by_level(ax, first_repeat(rows), title, self.spec, mark.colour)

    def draw_calibration(self, ax: Axes, bins: pd.DataFrame, title: str = "Calibration") -> None:
        prediction_plots.calibration(ax, bins, title, "Mean predicted level", "Mean observed level")


class ClassesWording(OutcomeWording):
    figure_name, figure_title = "roc_calibration", "ROC curves and calibration"
    plotted_table = "roc"
    plot_caption = "There is a ROC curve for each pair of classes, and the diagonal is chance."

    def methods(self, cite: Callable[..., str]) -> list[str]:
        return [
            "One panel gave each class a score, and a multinomial model turned the scores into "
            "probabilities. The prediction was the likeliest class. Each pair of classes was ranked by the "
            f"difference of its two scores, and the AUROC was the mean over the pairs {cite('hand')}. A "
            "cohort taught, and was scored on, the pairs that it had."
        ]

    @property
    def name(self) -> str:
        return f"{self.column} ({display.listed(self.spec.score_names, 'or')})"

    @property
    def contrast(self) -> str:
        return "in one class, against the average of the others"

    @property
    def effect_meaning(self) -> str:
        return (
            "A gene has a coefficient for each class. The one shown is for the two classes that it tells "
            "apart most, in log-odds. A gene need not be a cause."
        )

    def counts(self, predictions: pd.DataFrame) -> str:
        return self.cohort_counts(predictions["observed"].value_counts().add_prefix("samples_"))

    def cohort_counts(self, cohort: pd.Series) -> str:
        return ", ".join(f"{cohort.get(f'samples_{name}', 0):,.0f} {name}" for name in self.spec.score_names)

    @property
    def _pair_marks(self) -> dict[tuple[str, str], Mark]:
        """The same in every cohort. When the colours run out, they come again with other shapes."""
        colours = len(SERIES)
        return {
            pair: SERIES[at % colours]._replace(shape=SERIES[(at + at // colours) % colours].shape)
            for at, pair in enumerate(combinations(self.spec.score_names, 2))
        }

    @property
    def plot_key(self) -> Key:
        return [(" / ".join(pair), mark) for pair, mark in self._pair_marks.items()]

    def draw_predictions(self, ax: Axes, rows: pd.DataFrame, title: str, mark: Mark) -> None:
        pairs = first_repeat(rows).groupby(["class", "against"]) if len(rows) else ()
        prediction_plots.roc(
            ax, [(curve, self._pair_marks[pair]) for pair, curve in pairs], title, marked=True
        )

    def draw_calibration(self, ax: Axes, bins: pd.DataFrame, title: str = "Calibration") -> None:
        """In grey, which is no pair's colour."""
        labels = "Predicted probability", "Share in that class"
        prediction_plots.calibration(ax, bins, title, *labels, True, Mark(GREY))


class SurvivalWording(OutcomeWording):
    figure_name, figure_title = "risk_calibration", "Predicted risk and calibration"
    plot_caption = (
        "Filled points are events, open ones are censored, and the dashed line is the horizon, by which the "
        "risk is predicted."
    )
    score_on_top = True
    rank_correlation = "Rank correlation"
    higher = "an earlier event"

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
        return display.listed(self.spec.case, "or") if self.spec.case else str(self.spec.event)

    @property
    def horizon(self) -> str:
        return f"{self.spec.column} = {self.spec.horizon:g}"

    @property
    def name(self) -> str:
        return f"time to the event ({self.event})"

    @property
    def correlate(self) -> str:
        return f"an earlier event ({self.event}; martingale residuals)"

    @property
    def contrast(self) -> str:
        return "per event more than expected"

    def from_score(self, site: Site) -> list[str]:
        hazard = np.interp(self.spec.horizon or np.nan, site.baseline["times"], site.baseline["hazard"])
        return [
            f"risk by {self.spec.horizon:g} ({self.column}) = 1 - exp(-{hazard:.6g} {numbers.TIMES} "
            "exp(score))"
        ]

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
        prediction_plots.time_against_risk(ax, first_repeat(rows), title, self.spec, mark)

    def draw_calibration(self, ax: Axes, bins: pd.DataFrame, title: str = "Calibration") -> None:
        prediction_plots.calibration(ax, bins, title, "Predicted risk", "Observed risk", True)


_KINDS = {
    "classes": ClassesWording,
    "binary": BinaryWording,
    "ordered": OrderedWording,
    "survival": SurvivalWording,
}


def wording_of(spec: Outcome) -> OutcomeWording:
    return _KINDS.get(spec.kind, OutcomeWording)(spec)
