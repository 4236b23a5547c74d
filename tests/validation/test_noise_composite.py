import pytest

from benchmarks.biomarker_null import false_positives
from bloodsig.study import Discovery


@pytest.mark.parametrize(("genes", "folds"), [(4, 5), (100, "loo")])
def test_the_composite_of_noise_genes_is_significant_no_more_often_than_chance(genes, folds):
    settings = Discovery(selectors=["forward"], folds=folds, repeats=2, protocol="paper")
    rates = false_positives(settings, cohorts=40, people=24, genes=genes, strengths=[0.7]).iloc[0]
    assert rates["reported"] <= 0.05 < rates["plain"]
