"""The works that the methods cite, numbered in the order in which they are first cited."""

import re

_WORKS = {
    "archer": "Archer L, Snell KIE, Ensor J, et al. Minimum sample size for external validation of a "
    "clinical prediction model with a continuous outcome. Stat Med 2021;40:133-146. doi:10.1002/sim.8766",
    "benjamini": "Benjamini Y, Hochberg Y. Controlling the false discovery rate: a practical and powerful "
    "approach to multiple testing. J R Stat Soc B 1995;57:289-300. doi:10.1111/j.2517-6161.1995.tb02031.x",
    "becht": "Becht E, et al. Estimating the population abundance of tissue-infiltrating immune and stromal "
    "cell populations using gene expression. Genome Biol 2016;17:218. doi:10.1186/s13059-016-1070-5",
    "chen": "Chen J, Chen Z. Extended Bayesian information criteria for model selection with large model "
    "spaces. Biometrika 2008;95:759-771. doi:10.1093/biomet/asn034",
    "cox": "Cox DR. Regression models and life-tables. J R Stat Soc B 1972;34:187-220. "
    "doi:10.1111/j.2517-6161.1972.tb00899.x",
    "dersimonian": "DerSimonian R, Laird N. Meta-analysis in clinical trials. Control Clin Trials "
    "1986;7:177-188. doi:10.1016/0197-2456(86)90046-2",
    "efron": "Efron B, Tibshirani RJ. An Introduction to the Bootstrap. Chapman & Hall/CRC; 1993.",
    "grambsch": "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted "
    "residuals. Biometrika 1994;81:515-526. doi:10.1093/biomet/81.3.515",
    "hartung": "Hartung J, Knapp G. A refined method for the meta-analysis of controlled clinical trials "
    "with binary outcome. Stat Med 2001;20:3875-3889. doi:10.1002/sim.1009",
    "hand": "Hand DJ, Till RJ. A simple generalisation of the area under the ROC curve for multiple class "
    "classification problems. Mach Learn 2001;45:171-186. doi:10.1023/A:1010920819831",
    "hassan": "Hassan A, Paik JH, Khare S, Hassan SA. PPFS: Predictive Permutation Feature Selection. 2021. "
    "arXiv:2110.10713",
    "hedou": "Hédou J, et al. Discovery of sparse, reliable omic biomarkers with Stabl. Nat Biotechnol "
    "2024;42:1581-1593. doi:10.1038/s41587-023-02033-x",
    "johnson": "Johnson WE, Li C, Rabinovic A. Adjusting batch effects in microarray expression data using "
    "empirical Bayes methods. Biostatistics 2007;8:118-127. doi:10.1093/biostatistics/kxj037",
    "li": "Li S, et al. Molecular signatures of antibody responses derived from a systems biology study of "
    "five human vaccines. Nat Immunol 2014;15:195-204. doi:10.1038/ni.2789",
    "lundberg": "Lundberg SM, Lee SI. A unified approach to interpreting model predictions. Adv Neural Inf "
    "Process Syst 2017;30. arXiv:1705.07874",
    "mccullagh": "McCullagh P. Regression models for ordinal data. J R Stat Soc B 1980;42:109-142. "
    "doi:10.1111/j.2517-6161.1980.tb01109.x",
    "meinshausen": "Meinshausen N, Bühlmann P. Stability selection. J R Stat Soc B 2010;72:417-473. "
    "doi:10.1111/j.1467-9868.2010.00740.x",
    "nadeau": "Nadeau C, Bengio Y. Inference for the generalization error. Mach Learn 2003;52:239-281. "
    "doi:10.1023/A:1024068626366",
    "newcombe": "Newcombe RG. Confidence intervals for an effect size measure based on the Mann-Whitney "
    "statistic. Part 2: asymptotic methods and evaluation. Stat Med 2006;25:559-573. doi:10.1002/sim.2324",
    "nogueira": "Nogueira S, Sechidis K, Brown G. On the stability of feature selection algorithms. J Mach "
    "Learn Res 2018;18(174):1-54.",
    "phipson": "Phipson B, Smyth GK. Permutation p-values should never be zero: calculating exact p-values "
    "when permutations are randomly drawn. Stat Appl Genet Mol Biol 2010;9:39. doi:10.2202/1544-6115.1585",
    "pranjal": "Pranjal. Leakage-safe cross-cohort Alzheimer's blood transcriptomic prediction on open data: "
    "consistent permutation nulls, AMP-AD feature ablations, and sensitivity analyses. clawRxiv "
    "2604.00864. Code: github.com/githubbermoon/bio-paper-track-open-phasea",
    "six_probe": (
        "Syed AH, Alhayyani S. An exploratory six-probe blood RNA signature for predicting 12-month "
        "cognitive decline along the Alzheimer's disease continuum: an interpretable machine learning "
        "study. Diagnostics 2026;16:2078. doi:10.3390/diagnostics16132078. Code: "
        "github.com/SAH-ML/pyimpetus-shap-ad"
    ),
    "riley": "Riley RD, Debray TPA, Collins GS, et al. Minimum sample size for external validation of a "
    "clinical prediction model with a binary outcome. Stat Med 2021;40:4230-4251. doi:10.1002/sim.9025",
    "rover": "Röver C, Bender R, Dias S, et al. On weakly informative prior distributions for the "
    "heterogeneity parameter in Bayesian random-effects meta-analysis. Res Synth Methods 2021;12:448-474. "
    "doi:10.1002/jrsm.1475",
    "szklarczyk": (
        "Szklarczyk D, et al. The STRING database in 2023: protein-protein association networks and "
        "functional enrichment analyses for any sequenced genome of interest. Nucleic Acids Res "
        "2023;51:D638-D646. doi:10.1093/nar/gkac1000"
    ),
    "tsamardinos": (
        "Tsamardinos I, Greasidou E, Borboudakis G. Bootstrapping the out-of-sample predictions for "
        "efficient and accurate cross-validation. Mach Learn 2018;107:1895-1922. "
        "doi:10.1007/s10994-018-5714-4"
    ),
    "varma": "Varma S, Simon R. Bias in error estimation when using cross-validation for model selection. "
    "BMC Bioinformatics 2006;7:91. doi:10.1186/1471-2105-7-91",
    "tusher": "Tusher VG, Tibshirani R, Chu G. Significance analysis of microarrays applied to the ionizing "
    "radiation response. Proc Natl Acad Sci USA 2001;98:5116-5121. doi:10.1073/pnas.091062498",
    "vickers": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating prediction "
    "models. Med Decis Making 2006;26:565-574. doi:10.1177/0272989X06295361",
    "wu": "Wu D, Smyth GK. Camera: a competitive gene set test accounting for inter-gene correlation. "
    "Nucleic Acids Res 2012;40:e133. doi:10.1093/nar/gks461",
    "zou": "Zou H, Hastie T. Regularization and variable selection via the elastic net. J R Stat Soc B "
    "2005;67:301-320. doi:10.1111/j.1467-9868.2005.00503.x",
}


class Citations:
    def __init__(self) -> None:
        self.works: list[str] = []

    def __call__(self, *keys: str) -> str:
        """The mark for the text, such as "[2, 3]"."""
        self.works += [_WORKS[key] for key in keys if _WORKS[key] not in self.works]
        return f"[{', '.join(str(self.works.index(_WORKS[key]) + 1) for key in keys)}]"

    def fill(self, phrase: str) -> str:
        """With each work that the phrase names in braces cited."""
        return re.sub(r"\{(\w+)\}", lambda key: self(key[1]), phrase)
