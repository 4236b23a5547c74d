"""The fixed settings of the methods. The provenance records them, and the report's methods quote them."""

from bloodsig.cohorts.shared_genes import MEASURED_BY
from bloodsig.discovery import assay, explanation, power, splits, technical_models, verdict
from bloodsig.models import comparators, elastic_net, preprocessing
from bloodsig.models.selectors import blanket, forward, ranked, screen, stability
from bloodsig.signature.adaptation import MIN_REFERENCE
from bloodsig.signature.panel_match import MIN_COVERAGE
from bloodsig.stats.intervals import DRAWS
from bloodsig.stats.scorer import MIN_SUBGROUP

METHOD_SETTINGS = {
    "bootstrap_samples": DRAWS,
    "least_subgroup": MIN_SUBGROUP,
    "least_reference_samples": MIN_REFERENCE,
    "well_expressed": assay.WELL_EXPRESSED,
    "saturated_rank": assay.SATURATED,
    "whole_transcriptome": assay.WHOLE_TRANSCRIPTOME,
    "least_coverage": MIN_COVERAGE,
    "share_of_cohorts_measuring": MEASURED_BY,
    "most_missing": preprocessing.MAX_MISSING,
    "least_variance": screen.MIN_VARIANCE,
    "permutation_folds": splits.FOLDS,
    "few_cohorts": splits.FEW_COHORTS,
    "inner_folds": elastic_net.INNER_FOLDS,
    "least_ridge": elastic_net.MIN_RIDGE,
    "blend_folds": comparators.BLEND_FOLDS,
    "technical_features": technical_models.MIN_FEATURES,
    "random_panels": technical_models.RANDOM_PANELS,
    "stable_overlap": verdict.STABLE,
    "power_rules_out": power.RULES_OUT,
    "stand_in_correlation": explanation.STAND_IN_CORRELATION,
    "module_correlation": explanation.MODULE_CORRELATION,
    "blanket_thresholds": blanket.THRESHOLDS,
    "blanket_folds": blanket.FOLDS,
    "blanket_seeds": blanket.SEEDS,
    "stability_path_length": stability.PATH_LENGTH,
    "stability_subsample_screen": stability.SUBSAMPLE_SCREEN,
    "stability_subsamples": stability.SUBSAMPLES,
    "stability_min_share_of_top": stability.MIN_SHARE_OF_TOP,
    "stability_max_panel": stability.MAX_PANEL,
    "completion_level": forward.COMPLETION_LEVEL,
    "forward_max_features": forward.MAX_FEATURES,
    "ranked_least_pool": ranked.LEAST_POOL,
    "ranked_pool_per_gene": ranked.POOL_PER_GENE,
}
