"""Dividing a study's work units among shards."""

import numpy as np
import pytest
from cohorts import make_cohort
from discovery import study_of
from hypothesis import given
from hypothesis import strategies as st

from bloodsig.pipeline.steps.plan import plan
from bloodsig.pipeline.tasks import Shards


@given(
    st.lists(st.tuples(st.sampled_from([0.1, 0.2, 3.0]), st.integers(0, 3)), min_size=1), st.integers(1, 9)
)
def test_each_unit_is_in_one_shard_and_no_shard_is_over_the_mean_by_more_than_a_unit(units, count):
    seconds, groups = zip(*units, strict=True)
    shards = Shards.balanced(seconds, count, 0, groups).units
    assert sorted(unit for shard in shards for unit in shard) == list(range(len(units)))
    assert max(sum(seconds[unit] for unit in shard) for shard in shards) <= sum(seconds) / count + max(
        seconds
    )


def planned(sizes, shards):
    rng = np.random.default_rng(0)
    cohorts = [
        make_cohort(rng.normal(8, 1, (n, 200)), rng.normal(size=n), name=f"c{number}")
        for number, n in enumerate(sizes)
    ]
    settings = study_of(cohorts, discovery={"jaccard_permutations": 0}).discovery
    return plan(settings, 42, {}, cohorts, [], shards)


def test_a_left_out_cohorts_permutations_stay_together():
    """A shard stacks the other cohorts once for each left-out cohort that it has."""
    made, shards = planned([30] * 6, 6)
    stacked = [{made.units[n].fold for n in shard if made.units[n].draw} for shard in shards.units]
    assert sum(map(len, stacked)) <= 7 + 6


def test_leaving_out_a_large_cohort_costs_less():
    made, _ = planned([300, 30], 1)
    costs = {u.fold: s for u, s in zip(made.units, made.unit_seconds, strict=True) if u.draw == 1}
    assert costs[0] < costs[1] / 2


@pytest.mark.parametrize("count", [None, 3])
def test_no_work_gives_one_empty_shard(count):
    assert Shards.balanced([], count, 5).units == [[]]
