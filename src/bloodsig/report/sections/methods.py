"""The methods, written from the study's settings and from the tables of the steps that ran."""

from collections.abc import Iterator

from bloodsig.report import published_scores
from bloodsig.report.blocks import Block, Heading, References, Section, Text
from bloodsig.report.data import ReportData
from bloodsig.report.diagrams import design_figure
from bloodsig.report.lead import Lead
from bloodsig.report.scores import pooling_method
from bloodsig.report.sentences import cohorts, methods_evaluation, methods_model
from bloodsig.report.wording import display, numbers
from bloodsig.report.wording.citations import Citations
from bloodsig.report.wording.display import FAMILIES
from bloodsig.study import Benchmark
from bloodsig.study.study import BTM, POOLED
from bloodsig.table_codes import EXTERNAL, PUBLISHED, REFERENCE

_OF_A_SIGNATURE = (
    methods_model.model,
    methods_evaluation.estimate,
    methods_evaluation.checks,
    methods_model.explanation,
)
_NAMED_SIGNATURES = 12
_SCALES = {
    "counts": "Counts were transformed to log2(CPM + 1)",
    "linear": "Linear values were transformed to log2(max(x, 0) + 1)",
}
_ADNI = (
    "If you publish results from ADNI data, ADNI's data use agreement requires you to acknowledge ADNI and "
    "its funders, and has terms for the author line and the methods. Take the current wording from your "
    "agreement or from adni.loni.usc.edu. The agreement also forbids passing on participant data."
)
_ADNI_SCORES = {
    "mmse_change": "Mini-Mental State Examination score",
    "cdrsb_change": "Clinical Dementia Rating sum of boxes",
    "adas13_change": "13-item ADAS-Cog score",
}
_RANKINGS = {
    "var": "variance",
    "de_ttest": "absolute Welch t",
    "agora_only": "variance within the gene list",
    "de_agora_intersection": "absolute Welch t within the gene list",
}


def section(data: ReportData) -> Section:
    cite, lead = Citations(), Lead.of(data)
    paragraphs = [_data(data)]
    if lead:
        paragraphs += [part(lead, cite) for part in _OF_A_SIGNATURE]
        paragraphs += [_expression(lead, cite), _other_cohorts(lead, cite), _next_steps(lead, cite)]
    paragraphs += [_published(data, cite), methods_evaluation.intervals(data, cite)]
    if data.study.benchmark and len(data.table("benchmark")):
        paragraphs.append(_benchmark(data, data.study.benchmark, cite))
    blocks: list[Block] = [design_figure(lead)] if lead else []
    blocks += [Text(" ".join(sentences), "paper") for sentences in paragraphs]
    if any(spec.adni for spec in data.study.cohorts):
        blocks += [Heading("Acknowledging ADNI"), Text(_ADNI, "caution")]
    return Section("methods", "Methods", [*blocks, Heading("References"), References(cite.works)])


def _data(data: ReportData) -> Iterator[str]:
    if data.simulated:
        yield "The data are simulated."
    yield (
        f"The analysis used bloodsig {data.provenance['versions']['bloodsig']}, with seed {data.study.seed}."
    )
    for row in data.table("cohorts").itertuples():
        platform = f" on {row.platform}" * bool(row.platform)
        role = f"{row.role} " * bool(data.study.discovery_cohorts)
        yield (
            f"The {role}cohort {row.cohort} had {cohorts.cohort_size(data, row.cohort)}, with "
            f"{numbers.counted(row.features, 'feature')}{platform}."
        )
        yield from cohorts.left_out(data, row.cohort)
    yield from _adni_outcomes(data)
    yield from _genes(data)
    for spec in data.study.cohorts:
        if spec.scale == "ct":
            reference = display.listed(spec.reference_genes or ["its detected genes"])
            yield f"In {spec.name}, each Ct value was subtracted from the sample's mean Ct of {reference}."
            yield "Undetermined wells were given one value, the lowest detection limit among the samples."
    for row in data.table("cohorts", scale="counts").itertuples():
        if row.reference_genes:
            yield (
                f"In {row.cohort}, counts were transformed to log2(count + 1), and each sample's mean over "
                f"{row.reference_genes} was subtracted."
            )
    for scale, change in _SCALES.items():
        if len(rows := data.table("cohorts", scale=scale, reference_genes="")):
            yield f"{change} in {display.listed(rows['cohort'])}."


def _adni_outcomes(data: ReportData) -> Iterator[str]:
    """What the columns mean that ADNI's reader computes."""
    said = []
    for spec in data.study.cohorts:
        column, adni = data.study.outcome_of(spec).column, spec.adni_options
        if adni and (score := _ADNI_SCORES.get(column.casefold())):
            said.append(
                f"{column} was the {score} nearest to {adni.horizon} months after the blood draw, within 3 "
                "months, minus that at the draw."
            )
    yield from filter(None, [*dict.fromkeys(said), cohorts.censoring(data)])


def _genes(data: ReportData) -> Iterator[str]:
    """How features became genes."""
    sources: dict[str, list[str]] = {}
    for spec in data.study.cohorts:
        if not data.table("cohorts", cohort=spec.name)["features_with_symbol"].item():
            continue
        if spec.annotation:
            sources.setdefault("the study's annotation table", []).append(spec.name)
        elif spec.adni:
            sources.setdefault("ADNI's annotation of the array", []).append(spec.name)
        elif spec.geo and not spec.expression:
            sources.setdefault("GEO's annotation of the platform", []).append(spec.name)
        else:
            sources.setdefault("the expression table's own names", []).append(spec.name)
    for source, names in sources.items():
        yield f"In {display.listed(names)}, features were assigned to genes by {source}."
    if data.study.hgnc:
        yield "Gene names were brought up to date with HGNC's table."
    by_gene = (
        len(data.study.discovery_cohorts) > 1
        or bool(data.study.compare)
        or not set(data.table("mapping").get("matched_by", [])) <= {"id", ""}
    )
    if sources and len(data.study.discovery_cohorts) == 1:
        yield "In discovery, features of one gene were not merged."
    if by_gene:
        yield (
            "Where features were matched by gene, a gene that had several took the one with the highest mean."
        )


def _next_steps(lead: Lead, cite: Citations) -> Iterator[str]:
    if lead.failed:
        return
    method = lead.data.method
    if len(references := lead.model_rows("assay", role=REFERENCE)) and not lead.signature.reference_genes:
        well_expressed = references["expression_percentile"].min() >= 100 * method["well_expressed"]
        top = "top quarter" if well_expressed else "highest"
        saturated = f", short of the top {1 - method['saturated_rank']:.1%}, which arrays saturate" * bool(
            lead.signature.measured_features >= method["whole_transcriptome"]
        )
        yield (
            f"Reference genes for an assay were chosen on training samples, among the {top} by mean "
            f"expression{saturated}. They had the least sum of SD and absolute effect of the outcome, in "
            "log2. Held-out samples were then scored with each gene relative to their mean."
        )
    if len(sizes := lead.table("validation_size")):
        author = "Archer" if "mean_error" in set(sizes["target"]) else "Riley"
        yield (
            f"A validation study was sized for the precision of its estimates, after {author} et al. "
            f"{cite(author.lower())}, from the held-out score."
        )


def _expression(lead: Lead, cite: Citations) -> Iterator[str]:
    if len(genes := lead.table("differential_expression")):
        yield (
            "For description only, each gene's log2 values were regressed on the outcome, with any batches "
            "and adjustment variables, between people and, where the outcome changed, within them. The "
            "variance was the larger of the least-squares and HC3 estimates."
            + " Cohorts' effects were averaged, weighted by the outcome's sum of squares."
            * bool(genes["cohorts"].max() > 1)
            + f" P-values had Benjamini-Hochberg adjustment {cite('benjamini')}."
        )
    if len(sets := lead.table("gene_sets")):
        named = [
            f"the blood transcription modules {cite('li')}" if name == BTM else name
            for name in sets["collection"].unique()
        ]
        yield (
            f"Each gene set of {display.listed(named)} was tested in the same way, as the mean of its "
            f"standardised genes, and against all other genes by CAMERA {cite('wu')}. It had to pass both."
        )


def _other_cohorts(lead: Lead, cite: Citations) -> Iterator[str]:
    data = lead.data
    validated = data.table("external_verdict", model=lead.model)
    for _, row in validated.iterrows():
        used = cohorts.genes_used(lead, row["cohort"], name_missing=True) or "no genes"
        yield (
            f"The signature was applied without refitting to {cohorts.scored_size(lead, row)} in "
            f"{row['cohort']}, using {used}."
        )
    for spec in data.cohorts("replication"):
        if len(data.table("replication", cohort=spec.name)):
            yield f"Replication in {spec.name} used {cohorts.genes_used(lead, spec.name, name_missing=True)}."
    if len(data.table("mapping", model=lead.model, matched_feature="")):
        yield "A gene that a cohort lacked was left out of the score, and the other coefficients were kept."
    if len(adapted := data.table("transfer", model=lead.model, way="adapted", scored=True)):
        yield (
            f"In {display.listed(adapted['cohort'].unique())}, the signature was adapted: each gene was "
            "centred on the cohort's mean, and kept its weight per log2 unit."
        )
        if adapted["cohort"].isin([spec.name for spec in data.cohorts("validation")]).any():
            yield cohorts.case_mix_method(lead)
        names = set(adapted["cohort"])
        if batched := [spec.name for spec in data.study.cohorts if spec.batch and spec.name in names]:
            yield (
                f"In {display.listed(batched)}, any batches that were large enough were first corrected by "
                f"ComBat {cite('johnson')}, on the cohort's own samples and without its outcomes."
            )
    if len(data.table("pooled_performance", model=lead.model, estimate=EXTERNAL)):
        yield f"The validation cohorts' scores were {pooling_method(cite)}."
    if len(replicated := data.table("replication")) and (data.only_replicated or len(data.table("meta"))):
        yield (
            f"In {display.listed(replicated['cohort'].unique())}, each gene and the composite score (the sum "
            "of the genes' weighted values) were tested against the cohort's outcome by Spearman "
            "correlation, with a person's samples averaged, or clustered where the outcome changed within "
            f"people, and with Benjamini-Hochberg adjustment across genes {cite('benjamini')}."
        )
        if not all(data.outcome(name).spec.response_can_be_ranked for name in replicated["cohort"].unique()):
            yield "For the time to an event, the ranks were correlated with unranked martingale residuals."
    if len(validated) or len(replicated):
        yield f"Anyone found to be in {data.discovery} as well was first removed."
    if len(data.table("meta")):
        yield (
            f"Correlations were pooled by random effects on Fisher's z {cite('dersimonian')}, with Hartung "
            f"and Knapp's intervals and p-values {cite('hartung')}, whose variance factor was kept at 1 or "
            "more."
        )
    if len(markers := data.table("biomarkers")):
        yield (
            f"Associations with {display.listed(markers['marker'].unique())} were tested by Spearman "
            f"correlation, with Benjamini-Hochberg adjustment {cite('benjamini')} and power from Fisher's z."
        )
    if len(lead.each("biomarkers")):
        less = f", minus that from {lead.adjusted_for} alone" * bool(lead.adjusted_for)
        yield f"In {data.discovery}, the composite for these tests was the out-of-fold prediction{less}."


def _published(data: ReportData, cite: Citations) -> Iterator[str]:
    if (scores := published_scores.scores(data)).empty:
        return
    names = list(scores["model"].unique())
    if PUBLISHED in names:
        names.remove(PUBLISHED)
        yield "The given panel's own coefficients were also applied to log2 values, with no refitting."
    if names:
        listed = f" ({', '.join(names)})" * (len(names) <= _NAMED_SIGNATURES)
        yield (
            f"Each published signature{listed} was scored by its own formula on log2 values: the mean of its "
            "up genes minus that of its down genes, or its weighted sum."
        )
    library = data.study.from_library
    if approximate := [name for name in names if name in library and library[name].approximate]:
        yield f"For {display.listed(approximate)}, that formula only approximates the authors' model."
    yield (
        "Such a score was left out of a cohort that measured genes with under "
        f"{data.method['least_coverage']:.0%} of its weight."
    )
    if POOLED in set(scores["cohort"]):
        yield f"Their scores were {pooling_method(cite)}."
    if published_scores.found_in(data):
        yield "Pooled scores and comparisons left out any cohort that a signature was found in."
    if len(ranked := data.table("published_ranking")) > 1:
        if published_scores.is_levelled(ranked):
            yield "Signatures were ranked by weighted least squares of score on signature and cohort."
        yield (
            "Comparisons with chance and between signatures had Bonferroni's correction: for those with the "
            "best signature, over all pairs."
        )
    if target := published_scores.at_target(data):
        yield (
            f"Each signature's {target} used a threshold set in that cohort, and anew in each bootstrap "
            "sample."
        )


def _benchmark(data: ReportData, settings: Benchmark, cite: Citations) -> Iterator[str]:
    scores = data.table("benchmark")
    rankings = display.listed(_RANKINGS[mode] for mode in scores["feature_mode"].unique())
    yield (
        f"The cross-cohort benchmark {'followed' if settings.paper else 'extended'} Pranjal's protocol "
        f"{cite('pranjal')} for each ordered pair of {display.listed(settings.cohorts)}. The target's people "
        f"were split {numbers.times(settings.splits)}, stratified by class, with "
        f"{settings.test_fraction:.0%} held out. Class-balanced L2 logistic regression used the top "
        f"{display.listed(f'{size:,}' for size in settings.sizes)} features, ranked in turn by {rankings}."
    )
    if settings.paper:
        yield "Every arm ranked features on the target's training samples."
    else:
        yield (
            "Features were ranked on the target's training samples, or on the source for the source-only arm."
        )
        yield (
            f"Frozen ComBat {cite('johnson')} was estimated on training samples and applied to each test "
            "sample alone."
        )
    yield (
        f"Transductive ComBat {cite('johnson')} also saw the test samples' values, and is for sensitivity "
        "only."
    )
    if len(data.table("benchmark", design="leave_one_cohort_out")):
        yield "Each cohort was also predicted from all the others."
    yield (
        f"Intervals and paired differences came from {data.method['bootstrap_samples']:,} bootstrap samples "
        f"of the target's people {cite('efron')}, with Benjamini-Hochberg adjustment {cite('benjamini')}."
    )
    if not settings.paper:
        yield f"For pairs of cohorts, they were widened for the luck of training {cite('nadeau')}."
    if settings.permutations:
        yield (
            f"The first split's training labels were permuted {settings.permutations:,} times, "
            f"{'without reselecting' if settings.paper else 'reselecting'} features."
        )
    if settings.families:
        yield f"Model families compared: {display.listed(FAMILIES[family] for family in settings.families)}."
