"""The methods of the discovery study, sentence by sentence."""

from collections.abc import Iterator

from bloodsig.evaluation.bootstrap import DRAWS
from bloodsig.evaluation.preprocessing import MAX_MISSING
from bloodsig.models.elastic_net import INNER_FOLDS, MIN_RIDGE
from bloodsig.models.selectors import blanket, completion, forward, stability
from bloodsig.models.selectors.screen import MIN_VARIANCE
from bloodsig.report.data import Lead
from bloodsig.report.wording import labels, numbers
from bloodsig.report.wording.citations import Citations
from bloodsig.study.discovery import GIVEN_PANEL


def paragraphs(lead: Lead, cite: Citations) -> list[Iterator[str]]:
    return [_model(lead, cite), _evaluation(lead, cite), _explanation(lead, cite)]


def _model(lead: Lead, cite: Citations) -> Iterator[str]:
    settings, signature = lead.settings, lead.signature
    yield f"The outcome was {lead.outcome.name}."
    if any(row.missing for row in lead.table("cohorts").itertuples()):
        dropped = (
            "" if lead.given else f", and features missing in over {MAX_MISSING:.0%} were not candidates"
        )
        yield f"Missing values were replaced by the training median{dropped}."
    if signature.batch_column:
        yield (
            f"Batch ({signature.batch_column}) was corrected by ComBat {cite('johnson')}, estimated on "
            "training samples only."
        )
    yield from (_SELECTORS[model](lead, cite) for model in settings.models)
    if penalty := settings.penalty:
        tuning = f"with alpha {penalty.alpha:g} and L1 ratio {penalty.l1_ratio:g}"
    else:
        tuning = (
            f"whose penalty was tuned by {INNER_FOLDS}-fold inner cross-validation, among those with a ridge "
            f"part of at least {MIN_RIDGE} times the features per person"
        )
    yield (
        f"The panel's features were standardised for an elastic-net {lead.outcome.regression} regression "
        f"{cite('zou')}, {tuning}."
    )


def _screen(keep: int | None) -> str:
    if keep is None:
        return "with no screen"
    return (
        f"after screening to at most {keep:,} features by F statistic among those with variance above "
        f"{MIN_VARIANCE}"
    )


def _blanket(lead: Lead, cite: Citations) -> str:
    settings = lead.settings
    thresholds = labels.listed(f"{threshold:.2f}" for threshold in blanket.THRESHOLDS)
    engine = "PyImpetus" if settings.engine == "pyimpetus" else "a reimplementation of PyImpetus"
    if settings.consensus == "folds":
        rule = (
            f"in each training part of {blanket.SEEDS} inner {blanket.FOLDS}-fold splits, "
            f"{_screen(settings.screen)}; each threshold's blankets were united, and the panel was the "
            "intersection of the unions"
        )
    else:
        rule = (
            f"{numbers.times(blanket.SEEDS)} on all training samples, unscreened; the panel was the "
            "intersection of those not empty"
        )
    return (
        f"Markov blankets were found by {engine} {cite('hassan')} ({settings.simulations} simulations; "
        f"thresholds {thresholds}) {rule} {cite('six_probe')}."
    )


def _stability(lead: Lead, cite: Citations) -> str:
    return (
        f"Stability selection {cite('meinshausen')} followed the lasso path (with a ridge penalty that "
        f"falls with the number of people), for up to {stability.PATH_LENGTH} features, on "
        f"{stability.SUBSAMPLES} random subsamples of the people (halves in a small cohort, up to four "
        "fifths in a large one), with a permuted decoy for each feature and "
        f"{_screen(lead.settings.screen)}. Its frequency "
        "cut-off minimised the share of features unrelated to the outcome, as estimated from the decoys "
        f"{cite('hedou')}, among cut-offs that were at least {stability.MIN_SHARE_OF_TOP:.0%} of the highest "
        f"frequency and kept at most {stability.MAX_PANEL} features. Up to that size, further features were "
        "added one at a time while their partial correlation with the outcome, given the panel, was "
        f"significant at {completion.LEVEL} after Bonferroni correction for all features, both on the "
        "residuals and on their normal scores."
    )


def _forward(lead: Lead, cite: Citations) -> str:
    return (
        f"Forward selection added up to {forward.MAX_FEATURES} features by partial correlation, "
        f"{_screen(lead.settings.screen)}, and stopped by the extended BIC {cite('chen')}."
    )


def _given(lead: Lead, cite: Citations) -> str:
    size = len(lead.table("panel", model=GIVEN_PANEL))
    return f"The panel of {numbers.counted(size, 'feature')} was given, not selected."


_SELECTORS = {GIVEN_PANEL: _given, "markov_blanket": _blanket, "stability": _stability, "forward": _forward}


def _evaluation(lead: Lead, cite: Citations) -> Iterator[str]:
    settings, outcome, strata = lead.settings, lead.outcome, lead.cohort.strata
    if settings.folds == "loo":
        design = "cross-validation that left out one person at a time"
    else:
        by = labels.listed([*[strata] * bool(strata), outcome.fold_strata])
        repeats = f", repeated {numbers.times(settings.repeats)}" * (settings.repeats > 1)
        design = f"{lead.folds}-fold cross-validation{repeats}, stratified by {by} and grouped by person"
    if lead.given:
        yield (
            f"The coefficients were evaluated by {design}. This does not allow for how the panel was chosen."
        )
    else:
        yield (
            f"Performance was estimated by nested {design} {cite('varma')}: every step above was redone in "
            "each training fold."
        )
    yield "Held-out predictions were pooled" + (
        " within a repeat, scored, and averaged over repeats." if settings.rounds > 1 else " and scored."
    )
    yield outcome.metric_meaning
    drawn_by = strata or outcome.bootstrap_strata
    within = f", stratified by {drawn_by}" * bool(drawn_by)
    yield f"95% intervals are percentiles of {DRAWS:,} bootstrap samples of people{within} {cite('efron')}."
    if len(settings.models) > 1:
        yield (
            f"The reported signature came from the selector with the top nested {labels.metric(lead.metric)} "
            f"({labels.model(lead.model)}), and its estimate was also corrected for that choice by "
            f"bootstrapping the out-of-fold predictions {cite('tsamardinos')}."
        )
    for test in lead.own("permutation").itertuples():
        batch = " within batch" * bool(lead.signature.batch_column)
        adjusted = ", adjusted across selectors by the maximum statistic" * (len(settings.models) > 1)
        yield (
            f"Outcomes were permuted between people{batch} {numbers.times(test.permutations)}, and the "
            "folds and the whole procedure were redone for each; p is (k + 1) / (B + 1) "
            f"{cite('phipson')}{adjusted}."
        )
    whole = outcome.fixed_penalty_comparator if settings.penalty else "ridge regression"
    covariates = lead.cohort.covariates
    comparators = ["the training mean", f"{whole} on all features"]
    comparators += [f"the covariates ({', '.join(covariates)}) with and without the panel"] * bool(covariates)
    yield f"Comparators on the same folds were {labels.listed(comparators)}."
    if lead.table("performance", estimate=lead.estimate)["n"].nunique() > 1:
        yield (
            "Missing covariates or cell counts were replaced by the training median, and models that use "
            "them were scored only on the samples that had every value."
        )
    if not lead.given:
        yield f"Agreement between the folds' panels is Nogueira's stability index {cite('nogueira')}."
        yield (
            "For an optimistic estimate, the panel was also chosen once on all samples, and only its "
            "coefficients were cross-validated."
        )


def _explanation(lead: Lead, cite: Citations) -> Iterator[str]:
    if len(lead.table("paper_protocol")):
        yield (
            f"As in the six-probe paper {cite('six_probe')}, the fixed panel was also scored by "
            "leave-one-out and 5-fold cross-validation."
        )
    for test in lead.table("permutation_other", statistic="jaccard").itertuples():
        yield (
            "The Jaccard index of the two thresholds' blankets was tested by "
            f"{numbers.counted(test.permutations, 'permutation')}."
        )
    if len(lead.panel):
        yield (
            "The final model was fitted on all samples, and explained by linear SHAP values "
            f"{cite('lundberg')} with all of them as background."
        )
    if len(lead.data.table("panel_links", model=lead.model)):
        yield f"The panel's pairs were looked up in the study's STRING file {cite('szklarczyk')}."
    if len(lead.table("performance", model="cells")):
        counts = lead.cohort.cell_counts
        source = (
            f"measured ({', '.join(counts)})"
            if counts
            else f"scored by MCP-counter's markers {cite('becht')}"
        )
        yield (
            f"Cell composition was {source}. The panel, the unpenalised cell scores and both together were "
            "compared on the same folds."
        )
