from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from interval import EMPTY, Interval, IntervalArray
from interval._core.possible_sets import richest_set

from ...exact_knn import tables


@st.composite
def boxes(draw, n, centres, widths):
    lo = draw(tables(centres, n))
    return IntervalArray(lo, lo + draw(tables(widths, n)))


@st.composite
def problems(draw, most=7):
    n = draw(st.integers(1, most))
    keys = draw(boxes(n, st.integers(0, 5).map(float), st.sampled_from([0.0, 0.0, 1.0, 2.0, 5.0])))
    numbers = st.integers(-9, 9).map(float) | st.floats(-9, 9)
    return keys, draw(boxes(n, numbers, st.sampled_from([0.0, 0.1]))), draw(st.integers(1, n))


def possible_sets(keys, k):
    for chosen in combinations(range(len(keys)), k):
        others = np.delete(keys.hi, chosen)
        if keys.lo[list(chosen)].max() <= others.min(initial=np.inf):
            yield list(chosen)


def exact_mean(values):
    return sum(map(Fraction, values)) / len(values)


@given(problems())
def test_the_range_is_that_of_all_possible_subsets(problem):
    keys, values, k = problem
    sets = list(possible_sets(keys, k))
    least = min(exact_mean(values.lo[chosen]) for chosen in sets)
    most = max(exact_mean(values.hi[chosen]) for chosen in sets)
    result = keys.mean_of_smallest(values, k)
    assert least - Fraction(1, 10**13) <= result.lo <= least
    assert most <= result.hi <= most + Fraction(1, 10**13)

    richest = sorted(richest_set(keys.lo[None], keys.hi[None], values.hi[None], k)[0])
    assert richest in sets
    assert exact_mean(values.hi[richest]) >= most - Fraction(1, 10**13)


@given(problems(most=5), st.sampled_from([0, 1, 0.3]))
def test_a_weighted_mean_holds_every_corner(problem, offset):
    keys, values, k = problem
    result = keys.mean_of_smallest(values, k, lambda keys: keys + offset)
    for corner in product(*({key.lo, key.mid, key.hi} for key in keys)):
        for chosen in possible_sets(IntervalArray(corner), k):
            dampings = [Fraction(corner[i]) + Fraction(offset) for i in chosen]
            weights = [int(d == 0) if 0 in dampings else 1 / d for d in dampings]
            for ends in (values.lo, values.hi):
                total = sum(w * Fraction(ends[i]) for w, i in zip(weights, chosen, strict=True))
                assert total / sum(weights) in result


@given(problems(), st.data(), st.sampled_from([None, lambda keys: keys, lambda keys: 1 + keys]))
def test_wider_arguments_never_give_a_narrower_mean(problem, data, weigh):
    keys, values, k = problem
    growth = tables(st.sampled_from([0, 0, 2.0**-50, 1]), len(keys))
    wider = IntervalArray(np.maximum(keys.lo - data.draw(growth), 0), keys.hi + data.draw(growth))
    assert keys.mean_of_smallest(values, k, weigh) in wider.mean_of_smallest(values, k, weigh)


@pytest.mark.parametrize("k", [1, 3, 12, 40])
@pytest.mark.parametrize("levels", [2, 1000])
def test_long_lists_agree_with_a_plain_sweep_of_thresholds(k, levels):
    random = np.random.default_rng(k)
    lo = random.integers(40, size=(30, 300)) * 1.0
    hi = lo + random.integers(1, 12, size=lo.shape) * random.integers(1, 4, size=(30, 1))
    values = random.integers(levels, size=lo.shape) * 3.0 * k
    result = IntervalArray(lo, hi).mean_of_smallest(values, k)
    for sign, bounds in ((1, result.hi), (-1, -result.lo)):
        for low, high, row, bound in zip(lo, hi, sign * values, bounds, strict=True):
            sums = []
            for t in np.unique(high):
                forced, optional = row[high < t], np.sort(row[(low <= t) & (t <= high)])[::-1]
                if len(forced) <= k <= len(forced) + len(optional):
                    sums.append(forced.sum() + optional[: k - len(forced)].sum())
            assert bound == max(sums) / k


@pytest.mark.parametrize("offset", [0, 1000, -1e300])
@pytest.mark.parametrize("levels", [3, 12, 1000])
def test_sets_that_are_skipped_change_no_bit(levels, offset, monkeypatch):
    random = np.random.default_rng(levels)
    lo = random.integers(60, size=(2000, 70)) * 1.0
    keys = IntervalArray(lo, lo + random.integers(10, 40, size=(2000, 1)))
    values = random.integers(levels, size=lo.shape) / 10 * (1 + abs(offset) / 1000) + offset
    quick = keys.mean_of_smallest(values, 24)
    monkeypatch.setattr("interval._core.possible_sets.MANY_SETS", 24)
    assert (quick == keys.mean_of_smallest(values, 24)).all()


def test_many_votes_at_once_give_what_a_few_at_a_time_do():
    random = np.random.default_rng(0)
    lo = random.integers(30, size=(1500, 40)) * 1.0
    keys, votes = IntervalArray(lo, lo + 6), random.integers(-1, 2, size=lo.shape)
    parts = [keys[i : i + 50].mean_of_smallest(votes[i : i + 50], 3) for i in range(0, 1500, 50)]
    assert (keys.mean_of_smallest(votes, 3) == np.concatenate(parts)).all()


def test_the_rounding_does_not_depend_on_which_keys_are_forced():
    values = np.random.default_rng(0).normal(size=(200, 6))
    forced, free = IntervalArray(np.arange(6)), IntervalArray(np.zeros(6), 9)
    assert (forced.mean_of_smallest(values, 6) == free.mean_of_smallest(values, 6)).all()


def test_a_value_that_widens_across_a_power_of_two_keeps_the_means_nested():
    keys, values = IntervalArray([1, 1]), IntervalArray([0, 1])
    wider = values + Interval(-1e-15, 1e-15)
    narrow, wide = (keys.mean_of_smallest(v, 2, lambda keys: keys / 3) for v in (values, wider))
    assert narrow in wide


def test_a_weighted_mean_is_as_narrow_as_its_weights_allow():
    result = IntervalArray([1, 2], [2, 4]).mean_of_smallest([0, 1], 2, lambda keys: keys)
    assert Interval("[1/5, 1/2]") in result
    assert result.width < 0.3 + 1e-12


def test_no_key_of_a_set_is_taken_beyond_the_kth_hi():
    keys = IntervalArray([1, 1, 1], [1, 1, 100])
    assert keys.mean_of_smallest([0, 0, 1], 2, lambda keys: keys).hi == pytest.approx(0.5)
    assert keys.mean_of_smallest([1, 0, 0], 2, lambda keys: keys).hi == pytest.approx(0.5)


def test_only_keys_that_may_be_zero_count_once_one_is():
    keys = IntervalArray([0, 0, 1], [0, 1, 1])
    assert keys.mean_of_smallest([2, 4, 100], 3, lambda keys: keys) == Interval(2, 4)


@pytest.mark.parametrize("weigh", [None, lambda keys: keys])
@pytest.mark.parametrize("size", [1e308, 5e-324, np.inf])
def test_extreme_values_are_enclosed(weigh, size):
    values = IntervalArray([-size, 0, 0], [0, size, size])
    result = IntervalArray([1e-320, 1, 1e308], [1, 2, np.inf]).mean_of_smallest(values, 2, weigh)
    assert result.lo <= -size / 2
    assert result.hi >= size / 2


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="k must be from 1 to the number of keys, 2, not 3"):
        IntervalArray([1, 2]).mean_of_smallest([1, 2], 3)
    with pytest.raises(ValueError, match="not empty"):
        IntervalArray([Interval(1), EMPTY]).mean_of_smallest([1, 2], 1)
