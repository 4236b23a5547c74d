"""`ranked` and `ratio`, against their definitions written out gene by gene."""

from itertools import combinations, product

import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.meta_analysis import combine_effects

from bloodsig import RankedSelector, RatioSelector
from bloodsig.models.selectors.moderated import ModeratedEffects
from bloodsig.models.selectors.ranked import ranked
from bloodsig.outcomes.binary import TWO_CLASSES
from bloodsig.outcomes.continuous import NUMBER, Continuous
from bloodsig.outcomes.labels import Labels


def cohort(seed, n=60, p=24):
    """Correlated genes of unlike variance, each with an effect of its own."""
    rng = np.random.default_rng(seed)
    y = (np.arange(n) % 3 == 0) * 1.0
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 3)) @ rng.normal(size=(3, p))
    x = (x + np.outer(y, rng.normal(size=p))) * rng.uniform(0.1, 1, p) + 8
    return x.astype(np.float32).astype(float), y


def by_hand(x, y):
    """The moderated effects and SDs, and the shrunken correlations."""
    cases, controls = x[y == 1], x[y == 0]
    residuals = np.vstack([cases - cases.mean(axis=0), controls - controls.mean(axis=0)])
    sd = residuals.std(axis=0, ddof=2)
    moderated, kept = (sd + np.median(sd)) / 2, min(0.5, len(y) / (300 + len(y)))
    correlations = kept * np.corrcoef(residuals.T) + (1 - kept) * np.eye(x.shape[1])
    return (cases.mean(axis=0) - controls.mean(axis=0)) / moderated, moderated, correlations


def effects_of(x, y, outcome=TWO_CLASSES, cohorts=(), **more):
    return ModeratedEffects.of(x, Labels(y, outcome, np.arange(len(y)), cohorts=cohorts), **more)


@pytest.mark.parametrize(("seed", "n"), [(0, 60), (1, 60), (2, 450)])
def test_ranked_adds_the_gene_that_most_raises_the_summed_effect_over_its_sd(seed, n):
    x, y = cohort(seed, n)
    effect, sd, correlations = by_hand(x, y)

    def distance(genes):
        signs = np.sign(effect[genes])
        return signs @ effect[genes] / np.sqrt(signs @ correlations[np.ix_(genes, genes)] @ signs)

    genes = []
    for _ in range(8):
        genes.append(max(set(range(24)) - set(genes), key=lambda gene: distance([*genes, gene])))
    selector = RankedSelector(8).fit(x, y)
    assert selector.weights_ == pytest.approx(np.isin(range(24), genes) * np.sign(effect) / sd)
    assert selector.decision_function(x) == pytest.approx(x[:, genes] @ (np.sign(effect) / sd)[genes])


@pytest.mark.parametrize("seed", range(3))
def test_ranked_stops_at_a_few_true_genes_and_fills_its_panel_from_many(seed):
    rng, y = np.random.default_rng(seed), np.arange(120) % 2
    noise = rng.normal(8, 1, (120, 5000))
    few, many = (RankedSelector().fit(noise + np.outer(y, np.arange(5000) < true), y) for true in (4, 500))
    assert few.support_[:4].sum() >= 3
    assert few.support_[4:].sum() <= 1
    assert many.support_[:500].sum() == many.support_.sum() == 10


@pytest.mark.parametrize(("true", "size"), [(4, 4), (40, 20)])
@pytest.mark.parametrize("paired", [False, True])
def test_ranked_keeps_its_true_genes_when_people_give_several_samples(paired, true, size):
    rng, people = np.random.default_rng(0), np.repeat(np.arange(40), 4)
    y, shared = (np.arange(160) if paired else people) % 2 * 1.0, 0.7 if paired else 0.1
    x = rng.normal(0, shared**0.5, (40, 3000))[people] + rng.normal(0, (1 - shared) ** 0.5, (160, 3000))
    x[:, :true] += y[:, None] * (0.6 if paired else 1.0)
    panel = ranked(ModeratedEffects.of(x, Labels(y, TWO_CLASSES, people)), 20, stop_early=True).columns
    assert len(panel) == size and panel.max() < true


def test_ranked_keeps_most_of_its_panel_for_a_weak_broad_signal_among_genes_that_share_factors():
    sizes, y = [], np.arange(100) % 2
    for rng in map(np.random.default_rng, range(20)):
        x = rng.normal(8, 0.7, (100, 4000)) + rng.normal(size=(100, 3)) @ rng.normal(0, 0.4, (3, 4000))
        sizes.append(RankedSelector().fit(x + 0.5 * np.outer(y, np.arange(4000) < 30), y).support_.sum())
    assert np.mean(sizes) >= 6  # the theoretical null gives under 5


def test_expected_effects_are_nearer_to_the_truth_than_the_strongest_observed_ones():
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    truth = rng.normal(0, 0.4, 20_000) * (rng.random(20_000) < 0.05)
    effects = effects_of(rng.normal(8, 1, (100, 20_000)) + np.outer(y, truth), y * 1.0)
    genes = effects.strongest(300)
    signs = np.sign(effects.values[0, genes])
    assert signs @ effects.values[0, genes] > 1.3 * (signs @ truth[genes])
    assert signs @ effects.expected(genes)[0] == pytest.approx(signs @ truth[genes], rel=0.1)


@pytest.mark.parametrize(("seed", "n"), [(0, 60), (1, 60), (2, 450)])
def test_ratio_grows_from_the_best_pair_and_ignores_a_samples_level(seed, n):
    x, y = cohort(seed, n)
    effect, sd, correlations = by_hand(x, y)

    def weights(genes):
        up, down = np.isin(range(24), genes) & (effect > 0), np.isin(range(24), genes) & (effect < 0)
        return up / up.sum() - down / down.sum()

    def distance(genes):
        scaled = weights(genes) * sd
        return scaled @ effect / np.sqrt(scaled @ correlations @ scaled)

    genes = list(max(product(np.flatnonzero(effect > 0), np.flatnonzero(effect < 0)), key=distance))
    for _ in range(5):
        genes.append(max(set(range(24)) - set(genes), key=lambda gene: distance([*genes, gene])))
    selector = RatioSelector(7).fit(x, y)
    assert selector.weights_ == pytest.approx(weights(genes))
    assert selector.decision_function(x + np.arange(n)[:, None]) == pytest.approx(x @ weights(genes))


def test_a_ratio_of_genes_that_all_rise_sets_them_against_the_one_that_rises_least():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    x = rng.normal(size=(200, 4)) + np.outer(y, [3, 3, 0.5, 3])
    assert RatioSelector(4).fit(x, y).signs_.tolist() == [1, 1, -1, 1]
    with pytest.raises(ValueError, match="two features"):
        RatioSelector(1).fit(x, y)


def test_a_gene_with_a_tiny_variance_does_not_win_by_its_t_statistic():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    x = rng.normal(size=(40, 50))
    x[:, 0], x[:, 1] = (x[:, 0] + 5 * y) * 0.15, x[:, 1] + 2.5 * y
    assert RankedSelector(1).fit(x, y).get_support(indices=True).tolist() == [1]


def test_by_default_a_panel_ends_where_no_gene_helps():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    x = rng.normal(size=(200, 300))
    assert RankedSelector().fit(x, y).support_.sum() == 10
    x[:, [3, 7]] += np.outer(y, [2, -2])
    for selector in (RankedSelector(), RatioSelector()):
        assert selector.fit(x, y).get_support(indices=True).tolist() == [3, 7]


def test_cohorts_are_pooled_as_statsmodels_does_among_those_that_measure_the_gene():
    parts = [cohort(seed, n) for seed, n in enumerate((30, 60, 90))]
    parts[0][0][:, -1] = 5
    each = [np.r_[by_hand(parts[0][0][:, :-1], parts[0][1])[0], np.nan], *(by_hand(*p)[0] for p in parts[1:])]
    sizes, expected = np.array([30, 60, 90]), []
    for d in np.transpose(each):
        n, d = sizes[~np.isnan(d)], d[~np.isnan(d)]
        with np.errstate(invalid="ignore"):
            pooled = combine_effects(d, 3 / n + 1.5 / n + d**2 / (2 * n), method_re="dl")
        expected.append(pooled.mean_effect_re if pooled.tau2 > 0 else pooled.mean_effect_fe)
    x, y = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    assert effects_of(x, y, cohorts=np.repeat(range(3), sizes)).values[0] == pytest.approx(expected)


def test_a_numbers_effect_is_the_regression_slope_given_what_is_adjusted_for():
    (x, _), rng = cohort(0), np.random.default_rng(1)
    age = rng.normal(60, 10, (60, 1))
    y = x[:, 0] + age[:, 0] / 10
    fits = [sm.OLS(gene, sm.add_constant(np.c_[y, age])).fit() for gene in x.T[1:]]
    slopes, sd = np.transpose([(fit.params[1], np.sqrt(fit.scale)) for fit in fits])
    expected = 2 * y.std() * slopes / ((sd + np.median(sd)) / 2)
    assert effects_of(x[:, 1:], y, NUMBER, adjusted=age).values[0] == pytest.approx(expected)


def test_with_several_contrasts_the_hardest_gets_the_genes():
    class ThreeClasses(Continuous):
        def contrasts(self, y):
            pairs = [(y == a, np.isin(y, (a, b))) for a, b in combinations(range(3), 2)]
            return np.transpose([both * (first - first[both].mean()) for first, both in pairs])

    rng, y = np.random.default_rng(0), np.arange(300.0) % 3
    x = rng.normal(size=(300, 40))
    x[y == 0, :10] += 5  # an easy class
    x[y == 1, 10:14] += 1
    effects = effects_of(x, y, ThreeClasses(column="y"))
    assert effects.values[2, 10] == pytest.approx(x[y == 1, 10].mean() - x[y == 2, 10].mean(), rel=0.1)
    panel = ranked(effects, 5)
    assert (panel.columns < 10).sum() == 1 and set(range(10, 14)) < set(panel.columns)


@pytest.mark.parametrize("seed", range(5))
def test_equal_class_means_have_no_effect_and_still_count_towards_what_chance_gives(seed):
    rng = np.random.default_rng(seed)
    x, y = np.log2(1 + rng.poisson(rng.choice([0.1, 0.3, 2], 300), (40, 300))), np.arange(40) % 2 * 1.0
    x[:, :4] += y[:, None]
    equal = (np.sort(x[::2], axis=0) == np.sort(x[1::2], axis=0)).all(axis=0) & x.any(axis=0)
    nudged = x.copy()
    nudged[0, equal] += 1e-4
    tied, apart = (
        ModeratedEffects.of(values, Labels(y, TWO_CLASSES, np.arange(40))) for values in (x, nudged)
    )
    assert equal.sum() > 10 and not tied.values[0, equal].any() and apart.values[0, equal].all()
    assert tied.expected(np.arange(4)) == pytest.approx(apart.expected(np.arange(4)), rel=1e-3)
