"""The methods by which a signature was chosen, fitted and explained, sentence by sentence."""

from collections.abc import Iterator

from bloodsig.report.lead import Lead
from bloodsig.report.wording import display, numbers
from bloodsig.report.wording.citations import Citations
from bloodsig.study.discovery import GIVEN_PANEL
from bloodsig.table_codes import BEST_GENE


def model(lead: Lead, cite: Citations) -> Iterator[str]:
    settings = lead.settings
    yield f"The outcome was {lead.outcome.name}."
    yield from _preparation(lead, cite)
    if settings.lists_candidates and settings.selectors:
        yield "Selectors could choose only among the study's list of candidate genes."
    if settings.selectors:
        yield from lead.table("notes", step="candidates")["message"]
    if lead.adjusted_for:
        removed = ", and selectors saw only what those left unexplained in the genes and in the outcome"
        yield (
            f"Each panel's model held {lead.adjusted_for} with no "
            f"penalty{removed * bool(settings.selectors)}."
        )
    for name in settings.models:
        yield _SELECTORS[name](lead, cite) if name in _SELECTORS else f"A panel was chosen by `{name}`."
    if len(lead.outcome.spec.score_names) > 2 and set(settings.selectors) - {"ranked"}:
        yield (
            "Every selector but ranked selection was run on each class against the rest, and its panel took "
            "their features in turn, best first."
        )
    if settings.max_features and settings.selectors:
        yield (
            "A selected panel kept at most its "
            f"{numbers.counted(settings.max_features, 'strongest feature')}."
        )
    yield from _fit(lead, cite)
    if not (lead.outcome.spec.predicts_value or lead.outcome.spec.horizon):
        yield "The regression gave each sample the same weight, whatever its class."
    if len(lead.scores(model=BEST_GENE)):
        yield "The single-gene comparator was the feature with the largest moderated effect in each fold."
    yield from lead.outcome.methods(cite)


def _preparation(lead: Lead, cite: Citations) -> Iterator[str]:
    yield from filter(None, [lead.design.merging.format_map(lead.data.method)])
    if lead.each("cohorts")["missing"].any():
        dropped = (
            f", and features missing in over {lead.data.method['most_missing']:.0%} were not candidates"
            * (not lead.given)
        )
        yield f"Missing values were replaced by the training median{dropped}."
    sites = lead.signature.cohorts or {"": lead.signature}
    for cohort, site in sites.items():
        if site.batch_column:
            yield (
                f"Batch ({site.batch_column}){f' in {cohort}' * bool(cohort)} was corrected by ComBat "
                f"{cite('johnson')}, estimated on training samples only."
                + " When left out, that cohort was corrected on its own samples, without its outcomes."
                * bool(cohort)
            )


def _fit(lead: Lead, cite: Citations) -> Iterator[str]:
    models, regression = lead.settings.models, f"{lead.outcome.words.regression} regression"
    fixed_weights = () if len(lead.outcome.spec.score_names) > 2 else ("ranked", "ratio")
    if weighted := [name for name in models if name in fixed_weights]:
        yield (
            f"The {display.listed(weighted)} score{'s each' * (len(weighted) > 1)} took one slope, fitted by "
            f"{regression}."
        )
    if models == weighted:
        return
    if penalty := lead.settings.penalty:
        tuning = f"with alpha {penalty.alpha:g} and L1 ratio {penalty.l1_ratio:g}"
    else:
        tuning = (
            f"whose penalty was tuned by {lead.data.method['inner_folds']}-fold inner cross-validation, "
            f"among those with a ridge part of at least {lead.data.method['least_ridge']} times the "
            "features per person"
        )
    whose = "Any other panel's" if weighted else "The panel's"
    yield f"{whose} features were standardised for an elastic-net {regression} {cite('zou')}, {tuning}."


def _screen(lead: Lead) -> str:
    settings = lead.settings
    if settings.screen is None:
        return "with no screen"
    least = (
        f"{lead.data.method['least_variance']}"
        if settings.paper
        else f"{lead.data.method['least_variance']:.0%} of the median feature's"
    )
    return (
        f"after screening to at most {settings.screen:,} features by F statistic among those with variance "
        f"above {least}"
    )


def _moderated(lead: Lead, cite: Citations) -> str:
    effect = f"the log2 difference over the mean of its own SD and the median feature's {cite('tusher')}"
    return f"moderated effects ({effect}{cite.fill(lead.design.effect_pooling)})"


def _pool(lead: Lead) -> str:
    """How many of the largest effects a panel is sought among."""
    method = lead.data.method
    return f"{method['ranked_pool_per_gene']} per feature allowed and at least {method['ranked_least_pool']}"


def _size(lead: Lead) -> int:
    return lead.settings.max_features or lead.outcome.spec.panel_size


def _ranked(lead: Lead, cite: Citations) -> str:
    stop = " Selection stopped early if the next would not help, with effects shrunk by empirical Bayes."
    stop *= lead.settings.max_features is None
    if len(lead.outcome.spec.score_names) > 2:
        return (
            f"Ranked selection took the largest {_moderated(lead, cite)}, about {_pool(lead)}, "
            "equally many for each pair of classes, and added up to "
            f"{numbers.counted(_size(lead), 'feature')} of them in turn, each the one that most lowered the "
            "sum over the pairs of exp(-distance), where a distance is the panel's summed effect over its "
            f"SD, with shrunken correlations.{stop}"
        )
    return (
        f"Ranked selection took the largest {_moderated(lead, cite)}, {_pool(lead)}, and "
        f"added up to {numbers.counted(_size(lead), 'feature')} of them in turn, each the one that most "
        "raised the summed effect over the SD of the sum, with shrunken correlations. The score was their "
        f"signed sum, each divided by its moderated SD.{stop}"
    )


def _ratio(lead: Lead, cite: Citations) -> str:
    if len(lead.outcome.spec.score_names) > 2:
        return (
            f"The ratio panel had at most {_size(lead)} up and down features, chosen by their "
            f"{_moderated(lead, cite)}. Each entered the model relative to the panel's mean log2 value, so "
            "that each class's weights added up to zero."
        )
    return (
        "The ratio score was the mean log2 value of its up features minus that of its down features. It "
        f"started from the best pair among the largest {_moderated(lead, cite)}, {_pool(lead)}, half in each "
        f"direction. It grew to at most {_size(lead)} features, each the one that most raised the score's "
        "difference over its SD."
    )


def _blanket(lead: Lead, cite: Citations) -> str:
    settings = lead.settings
    thresholds = display.listed(f"{threshold:.2f}" for threshold in lead.data.method["blanket_thresholds"])
    engine = "PyImpetus" if settings.engine == "pyimpetus" else "a reimplementation of PyImpetus"
    if settings.consensus == "folds":
        rule = (
            f"in each training part of {lead.data.method['blanket_seeds']} inner "
            f"{lead.data.method['blanket_folds']}-fold splits, {_screen(lead)}; each threshold's "
            "blankets were united, and the panel was the intersection of the unions"
        )
    else:
        rule = (
            f"{numbers.times(lead.data.method['blanket_seeds'])} on all training samples, unscreened; the "
            "panel was the intersection of those not empty"
        )
    return (
        f"Markov blankets were found by {engine} {cite('hassan')} ({settings.simulations} simulations; "
        f"thresholds {thresholds}) {rule} {cite('six_probe')}."
    )


def _stability(lead: Lead, cite: Citations) -> str:
    best = lead.data.method["stability_subsample_screen"]
    again = f", of which each subsample took its best {best}" * ((lead.settings.screen or 0) > best)
    return (
        f"Stability selection {cite('meinshausen')} followed the lasso path (with a ridge penalty that "
        f"falls with the number of people), for up to {lead.data.method['stability_path_length']} features, "
        f"on {lead.data.method['stability_subsamples']} random subsamples of the people (halves in a small "
        "cohort, up to four fifths in a large one), with a permuted decoy for each feature and "
        f"{_screen(lead)}{again}. Its frequency cut-off minimised the share of features unrelated to the "
        f"outcome, as estimated from the decoys {cite('hedou')}, among cut-offs that were at least "
        f"{lead.data.method['stability_min_share_of_top']:.0%} of the highest frequency and kept at most "
        f"{lead.data.method['stability_max_panel']} features. Up to that size, further features were added "
        "one at a time while their partial correlation with the outcome, given the panel, was significant "
        f"at {lead.data.method['completion_level']} after Bonferroni correction for all features, both on "
        "the residuals and on their normal scores."
    )


def _forward(lead: Lead, cite: Citations) -> str:
    return (
        f"Forward selection added up to {lead.data.method['forward_max_features']} features by partial "
        f"correlation, {_screen(lead)}, and stopped by the extended BIC {cite('chen')}."
    )


def _given(lead: Lead, cite: Citations) -> str:
    size = len(lead.table("panel", model=GIVEN_PANEL))
    which = "The panel" if lead.given else "Another panel"
    return f"{which} of {numbers.counted(size, 'feature')} was given, not selected."


_SELECTORS = {
    GIVEN_PANEL: _given,
    "markov_blanket": _blanket,
    "stability": _stability,
    "forward": _forward,
    "ranked": _ranked,
    "ratio": _ratio,
}


def explanation(lead: Lead, cite: Citations) -> Iterator[str]:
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
    if len(lead.data.table("gene_effects", model=lead.model)):
        yield "Each panel gene's effect was estimated in each cohort, and pooled by random effects."
    if len(lead.data.table("panel_links", model=lead.model)):
        yield f"The panel's pairs were looked up in the study's STRING file {cite('szklarczyk')}."
