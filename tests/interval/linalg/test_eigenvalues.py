"""Eigenvalues, eigenvectors and the spectral norm, against mpmath at 300 bits."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from interval import Interval, IntervalArray, VerificationError, gradient, linalg, midrad

from .exact import corner, relative_width, seeds, with_condition

mp = mpmath.MPContext()
mp.prec = 300


def holds(x, values):
    """The allowance is for mpmath's own rounding, where a value is a float."""
    pairs = zip(IntervalArray(x).ravel(), values, strict=True)
    return all(y.lo <= t + abs(t) / 2**250 and t - abs(t) / 2**250 <= y.hi for y, t in pairs)


def eigenvalues(A):
    return sorted(mp.eigsy(mp.matrix(A.tolist()), eigvals_only=True))


def mirrored(A):
    return np.triu(A) + np.triu(A, 1).T


@given(seeds, st.integers(1, 5), st.sampled_from([0, 1e-15, 1e-8, 1]), st.integers(-3, 3))
def test_symmetric_floats_however_close_their_eigenvalues(random, n, gaps, scale):
    Q = with_condition(random, n, 1)
    values = random.choice([0.0, 1.0, -1.0], n) + gaps * random.normal(size=n)
    A = mirrored(Q * values @ Q.T) * 2.0 ** (300 * scale)
    result = linalg.eigvalsh(A)
    assert holds(result, eigenvalues(A))
    assert result.width.max() <= 2e-14 * abs(A).max() + 1e-50 * (not A.any())
    assert gaps < 1 or relative_width(result) < 1e-15


@given(seeds, st.integers(1, 4), st.sampled_from([1e-9, 0.05, 0.3, 2]))
def test_symmetric_intervals(random, n, radius):
    A = midrad(mirrored(random.normal(size=(n, n))), radius * mirrored(random.random((n, n))))
    result = linalg.eigvalsh(A)
    assert all(holds(result, eigenvalues(mirrored(corner(random, A)))) for _ in range(3))


def test_eigenvalues_that_move_only_in_second_order():
    A = midrad(np.diag([0.0, 1]), [[0, 0.1], [0.1, 0]])
    result = linalg.eigvalsh(A)
    assert holds(result, eigenvalues(A.hi))
    assert result.rad.max() < 0.012


@pytest.mark.parametrize("error", ["values", "vectors", "lengths", "both"])
def test_the_proof_does_not_trust_lapack(monkeypatch, error):
    A = np.array([[2.0, 1, 0], [1, 2, 1], [0, 1, 2]])
    w, V = np.linalg.eigh(A)
    wrong = {
        "values": (w + 0.1, V),
        "vectors": (w, V + 0.03),
        "lengths": (w / 4, V / 2),
        "both": (w + 1, 0.7 * V),
    }[error]
    monkeypatch.setattr(np.linalg, "eigh", lambda _: wrong)
    assert holds(linalg.eigvalsh(A), eigenvalues(A))


def test_a_hundred_eigenvalues():
    A = 2 * np.eye(100) - np.eye(100, k=1) - np.eye(100, k=-1)
    result = np.linalg.eigvalsh(IntervalArray(A))
    assert holds(result, [2 - 2 * mp.cos(mp.pi * k / 101) for k in range(1, 101)])
    assert relative_width(result) < 1e-15


@given(seeds, st.integers(1, 3), st.sampled_from([0, 1e-9, 0.02]), st.sampled_from([1, 2.0**-700]))
def test_an_eigenpair_from_a_rough_guess(random, n, radius, scale):
    V, values, i = with_condition(random, n, 1.5), 2.0 * np.arange(1, n + 1), random.integers(n)
    A = midrad(V * values @ np.linalg.inv(V), radius) * scale
    guess = 3 * V[:, i] + 0.01 * random.normal(size=n)
    value, vector = linalg.eigenpair(A, (values[i] + 0.01) * scale, guess)
    member = mp.matrix(corner(random, A).tolist()) / scale
    exact, vectors = mp.eig(member)[0], mp.eig(member)[-1]
    j, k = np.argmin([abs(t - values[i]) for t in exact]), int(abs(guess).argmax())
    assert holds(value, [exact[j].real * scale])
    assert holds(vector, [(t / vectors[k, int(j)]).real * guess[k] for t in vectors[:, int(j)]])
    assert radius or max(relative_width(value), relative_width(vector)) < 1e-15


def test_an_eigenpair_that_moves_only_in_second_order():
    A = midrad(np.diag([0.0, 1]), [[0, 0.2], [0.2, 0]])
    assert holds(linalg.eigenpair(A, 0, [1, 0]).value, eigenvalues(A.hi)[:1])


def test_numpys_complex_results_serve_as_a_guess():
    A = np.array([[0.0, -1, 0], [1, 0, 0], [1, 1, 2]])
    values, V = np.linalg.eig(A)
    i = values.real.argmax()
    assert 2 in linalg.eigenpair(A, values[i], V[:, i]).value
    with pytest.raises(ValueError, match="complex"):
        linalg.eigenpair(A, values[i - 1], V[:, i - 1])


@pytest.mark.parametrize(
    "A", [np.eye(2), [[1, 1], [0, 1]], [[1, -1], [1, 1]], [[1, 1], [Interval(-1e-3, 1), 1]]]
)
def test_a_multiple_or_complex_eigenvalue_is_refused(A):
    with pytest.raises(VerificationError, match="simple real"):
        linalg.eigenpair(A, 1.1, [1, 0.1])


@given(
    seeds, st.integers(1, 3), st.integers(1, 3), st.sampled_from([0, 0.1, 2]), st.integers(-1, 1)
)
def test_the_spectral_norm(random, m, n, radius, scale):
    A = midrad(random.normal(size=(m, n)), radius * random.random((m, n))) * 2.0 ** (900 * scale)
    result = np.linalg.norm(A, 2)
    for member in (A.mid, corner(random, A)):
        assert holds(result, [max(mp.svd_r(mp.matrix(member.tolist()), compute_uv=False))])
    assert radius or relative_width(result) < 2e-15


def test_norms_take_numpys_arguments():
    x = np.random.default_rng(0).normal(size=(2, 3, 4))
    for arguments in [(2, (0, -1)), (2, (2, 1), True), (2, 0), (1, (0, 1)), ()]:
        assert linalg.norm(x, *arguments).mid == pytest.approx(np.linalg.norm(x, *arguments))
    assert Fraction(1, 10) in linalg.norm([["0.1"]], 2)
    assert linalg.norm(np.zeros((2, 2)), 2).hi < 1e-100
    assert [Fraction(3, 5), Fraction(4, 5)] in gradient(linalg.norm, [3, 4])


def test_mistakes_are_named():
    with pytest.raises(ValueError, match=r"not symmetric: A\[0, 1\]"):
        linalg.eigvalsh([[1, 2], [3, 4]])
    with pytest.raises(ValueError, match="a vector of 2 that is not 0"):
        linalg.eigenpair([[1, 2], [3, 4]], 1, [0, 0])
