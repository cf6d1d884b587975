"""The steps that tight bounds rest on, against exact arithmetic and another solver."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog, minimize

from infogap._bounds.tight import least_distance, lines, simplex
from infogap._bounds.tight.dominance import Settled, largest_means
from infogap._bounds.tight.lines import Lines, key_lines
from infogap._bounds.tight.regions import Regions
from infogap.uncertainty.shapes import BOX, ELLIPSOID
from interval import IntervalArray, midrad
from knn.core import Distances, metric_named

from ...exact_knn import fractions, tables

FORMS = {"euclidean": [[1, 0], [0, 1]], "mahalanobis": [[2, 1], [1, 1]]}


@given(tables(st.integers(-6, 6), 2, 3), tables(st.integers(0, 2), 2, 3), st.integers(1, 3))
def test_dominance_is_exact(centres, radii, p):
    """The first box is the query's. All kinks lie on whole numbers, so those are all to try."""
    boxes = midrad(centres, radii)[:, None]
    distances = Distances(boxes[..., :1], boxes[..., 1:], metric_named("minkowski", p))
    near, far = key_lines(distances, Regions.around(boxes[..., 0].T))
    lo, hi = centres - radii, centres + radii
    always = True
    for query in map(np.array, product(*map(np.arange, lo[:, 0], hi[:, 0] + 1))):
        farthest = np.where(query > centres[:, 1], lo[:, 1], hi[:, 1])
        nearest = query.clip(lo[:, 2], hi[:, 2])
        always &= (abs(query - farthest) ** p).sum() < (abs(query - nearest) ** p).sum()
    assert far.at(0, 0).always_below(near.at(0, 1)) == always


@given(st.integers(0, 999), st.sampled_from(list(FORMS)), st.booleans(), st.sampled_from([0, 0.2]))
def test_the_lines_bound_each_difference_of_keys(seed, name, is_slanted, row_radius):
    random, form = np.random.default_rng(seed), np.array(FORMS[name])
    metric = metric_named(name, 2, {"VI": form} if name == "mahalanobis" else None)
    matrix = random.normal(size=(3, 2)) if is_slanted else np.eye(2)
    centre, radii = (
        random.integers(-64, 64, (1, 2)) / 64,
        random.integers(64, size=(1, len(matrix))),
    )
    regions = Regions(IntervalArray(centre), radii / 64, matrix if is_slanted else None)
    box = regions.enclose(IntervalArray(-np.ones(radii.shape), 1))
    rows = midrad(random.normal(size=(2, 1, 5)), row_radius)
    near, far = key_lines(Distances(box.T[..., None], rows, metric, 0.5), regions)
    by_secants = name == "euclidean" and row_radius and not is_slanted
    scale = 8 if by_secants else 4  # The unit, and secants are doubled.
    for offsets in fractions(random.choice([-1, -0.3, 0.6, 1], (4, len(matrix)))):
        query = fractions(centre) + offsets * fractions(radii / 64) @ fractions(matrix)
        gaps = query - fractions(np.where(random.random((2, 1, 5)) < 0.5, rows.lo, rows.hi)[:, 0].T)
        keys = scale * (gaps @ form * gaps).sum(axis=1)
        least, most = (
            fractions(s.heights[0]) + offsets @ fractions(s.slopes[:, 0]) for s in (near, far)
        )
        assert (least - keys).max() <= (most - keys).min()


@pytest.mark.parametrize("reach", [0, 0.25])
def test_lines_in_floats_allow_for_their_rounding_and_for_the_reach_of_rows(reach):
    random, metric = np.random.default_rng(0), metric_named("euclidean")
    rows, centre, radii = (
        random.normal(size=(3, 1, 60)),
        random.normal(size=(1, 3)),
        np.ones((1, 3)),
    )
    regions = Regions(midrad(centre, reach / 2), radii)
    near, far = lines.in_floats(rows, np.full((1, 60), reach * 3**0.5), regions, metric, 1)
    for offsets, way in product(fractions(random.choice([-1, 1], (4, 3))), (-1, 1)):
        gaps = fractions(regions.centres.mid) + offsets - fractions(rows[:, 0].T)
        gaps += np.where(gaps < 0, -way, way) * fractions(1.49 * reach)
        keys = (gaps * gaps).sum(axis=1) - offsets @ offsets
        least, most = (
            fractions(s.heights[0]) + offsets @ fractions(s.slopes[:, 0]) for s in (near, far)
        )
        assert ((least <= keys) & (keys <= most)).all()


def test_slanted_keys_hold_the_key_of_every_point():
    random, metric = np.random.default_rng(0), metric_named("euclidean")
    regions = Regions(IntervalArray([[0, 0]]), np.ones((1, 3)), random.normal(size=(3, 2)))
    rows = random.normal(size=(2, 1, 9)) * 4
    keys = lines.slanted_keys(Distances(None, IntervalArray(rows), metric), regions)
    for offsets in product([-1, 0, 1], repeat=3):
        assert np.square((offsets @ regions.matrix)[:, None, None] - rows).sum(axis=0) in keys


def test_ceilings_allow_for_the_rounding_of_their_sums():
    known = {"outside": np.zeros((1, 3), bool), "dominates": np.zeros((1, 3, 3), bool)}
    values = np.array([[1, 2.0**-54, -1]])
    assert largest_means(Settled(None, None, None, inside=None, **known), [0], values, 3) > 2.0**-56


def test_a_matrix_of_intervals_and_a_remainder_are_covered():
    regions = Regions.linear(IntervalArray([[0, 0]]), np.array([[2.0]]), midrad([[1, 0]], 0.25))
    whole = IntervalArray([[-2.5, -0.5]], [[2.5, 0.5]])
    assert whole in regions.enclose(IntervalArray([[-1]], 1))
    assert whole in regions.with_remainder().enclose(IntervalArray([[-1, -1, -1]], 1))


@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_ceilings_hold_the_mean_of_every_set_that_dominance_allows(k):
    random, m, w = np.random.default_rng(k), 40, 7
    starts = np.sort(random.random((m, w)))
    dominates = (starts + random.random((m, w)) / 2)[:, :, None] < starts[:, None]
    outside, values = dominates.sum(axis=1) >= k, random.normal(size=(m, w))
    known = {"inside": None, "outside": outside, "dominates": dominates}
    bounds = largest_means(Settled(None, None, None, **known), np.arange(m), values, k)
    plain = np.sort(np.where(outside, -np.inf, values))[:, -k:].mean(axis=1)
    assert k == 1 or (bounds < plain - 0.01).any()
    for bound, order, row in zip(bounds, dominates, fractions(values), strict=True):
        for chosen in map(list, combinations(range(w), k)):
            is_possible = not np.delete(order[:, chosen], chosen, axis=0).any()
            assert not is_possible or row[chosen].mean() <= bound


def test_dominance_allows_for_the_rounding_of_its_own_sum():
    """In floats the 64 small slopes vanish beside the large one, yet the lines cross."""
    slopes = np.zeros((65, 1, 2))
    slopes[:, 0, 0] = [1] + [2.0**-53] * 64
    given = IntervalArray([[0, 1 + 2.0**-49]]), IntervalArray(slopes)
    near, far = (lines._as_floats(*given, outward) for outward in (-1, 1))
    assert not far.always_below(near.at(slice(None), [1]))[0, 0]
    assert far.heights[0, 0] >= 64 * 2.0**-53  # `below_on` has no other margin.


@pytest.mark.parametrize("uncut", [0, 2])
def test_dominance_on_a_part_is_dominance_at_its_corners(uncut):
    random = np.random.default_rng(0)
    near, far = (
        Lines(3 * random.normal(size=(3, 6)), random.normal(size=(2 + uncut, 3, 6)))
        for _ in range(2)
    )
    parts = IntervalArray([[-1, -1], [-1, 0], [0.5, -0.25]], [[1, 1], [0, 1], [1, 0]])
    pairs = far.at(slice(None), slice(None), None).always_below(near.at(slice(None), None))
    assert (pairs == far.below_on(near, parts, BOX)[:, 0]).all()
    for i, part in enumerate(parts):
        corners = np.array(list(product(*zip(part.lo, part.hi, strict=True), *[(-1, 1)] * uncut)))
        lo, hi = (s.heights + np.einsum("cr,rmw->cmw", corners, s.slopes) for s in (near, far))
        assert (
            far.below_on(near, parts, BOX)[:, i] == (hi[..., None] < lo[:, :, None]).all(0)
        ).all()


def refutes(heights, slopes, ahead, weights):
    found = simplex.Solution(None, np.arange(len(weights))[None], np.array([weights], float))
    table = Lines(np.array([heights], float), np.array([[slopes]], float))
    return simplex.is_refuted(table, np.array([ahead]), found)[0]


def test_only_a_strict_gap_between_weighted_means_refutes():
    assert refutes([1, 1, 0], [3, -3, 0.5], [True, True, False], [2, 2, 7])
    assert not refutes([1, 1, 0], [3, -3, 0.5], [True, True, False], [5, 1, 7])
    assert not refutes([1, 1, 0], [3, -3, 1], [True, True, False], [2, 2, 7])
    assert not refutes([1, 1, 1], [0, 0, 0], [True, True, False], [1, 2, 7])
    assert not refutes([1, 1, 1], [0, 0, 0], [True, True, False], [1, 1, 2])
    assert not refutes([1, 1, 9], [0, 0, 0], [True, True, False], [1, 1, 0])


@pytest.mark.parametrize("r", [1, 4, 20])
def test_the_simplex_method_agrees_with_scipy(r):
    random, n, w = np.random.default_rng(r), 25, 12
    table = Lines(np.sort(random.normal(size=(n, w))) * r / 2, random.normal(size=(r, n, w)))
    ahead = np.argsort(table.heights + random.normal(size=(n, w)) * r / 2).argsort() < 4
    found = simplex.solve(table, ahead, np.ones((n, w)))
    refuted = simplex.is_refuted(table, ahead, found)
    for i, signs in enumerate(np.where(ahead, 1, -1)):
        normals = np.vstack([table.slopes[:, i] * signs, -signs, -np.ones(w)]).T
        limits = [(-1, 1)] * r + [(None, None)] * 2
        excess = linprog(np.eye(r + 2)[-1], normals, -table.heights[i] * signs, bounds=limits).fun
        keys = table.heights[i] + found.points[i] @ table.slopes[:, i]
        assert refuted[i] == (excess > 0)
        assert refuted[i] or keys[ahead[i]].max() - keys[~ahead[i]].min() == pytest.approx(
            2 * excess
        )
    assert 0 < refuted.sum() < n


@pytest.mark.parametrize("r", [1, 4, 20])
def test_the_least_distance_method_agrees_with_scipy(r):
    random, n, w = np.random.default_rng(r), 15, 12
    heights = np.sort(random.normal(size=(n, w))) * r**0.5
    table = Lines(heights, random.normal(size=(r, n, w)), ELLIPSOID)
    ahead = np.argsort(heights + random.normal(size=(n, w)) * r**0.5 / 2).argsort() < 4
    with np.errstate(all="ignore"):
        found = least_distance.solve(table, ahead, np.ones((n, w)))
    refuted = simplex.is_refuted(table, ahead, found)
    for i, signs in enumerate(np.where(ahead, 1, -1)):

        def room(x, i=i, signs=signs):
            return signs * (x[-1] - heights[i] - x[:-1] @ table.slopes[:, i])

        rule = {"type": "ineq", "fun": room}
        least = minimize(lambda x: x[:-1] @ x[:-1], np.zeros(r + 1), constraints=rule)
        assert refuted[i] == (not least.success or least.fun > 1)
        keys = heights[i] + found.points[i] @ table.slopes[:, i]
        assert refuted[i] or keys[ahead[i]].max() < keys[~ahead[i]].min()
    assert 0 < refuted.sum() < n


def test_a_system_that_rounding_makes_singular_still_gives_a_point_of_the_ball():
    heights, slopes = [[-2e-17, -1e-4, 2e-8, -1e-9]], [[[-1e-15, 2e-17, -0.1, -2e-8]]]
    table, ahead = Lines(np.array(heights), np.array(slopes), ELLIPSOID), np.arange(4)[None] < 3
    with np.errstate(all="ignore"):
        found = least_distance.solve(table, ahead, np.ones((1, 4)))
    assert abs(found.points.item()) <= 1
