"""`solve_ivp`, against closed forms, python-flint's matrix exponential and mpmath's solver."""

from fractions import Fraction
from itertools import product

import flint
import mpmath
import numpy as np
import pytest

import interval
from interval import (
    EMPTY,
    PI,
    Interval,
    IntervalArray,
    Precise,
    VerificationError,
    exp,
    midrad,
    sin,
    solve_ivp,
    sqrt,
)
from interval._ivp import march, splitting

# f, the solution from y at the time 0, a start and an end.
CLOSED_FORMS = {
    "growth": (lambda t, y: y, lambda t, y: y * exp(t), 1, 3),
    "backwards": (lambda t, y: -2 * t * y, lambda t, y: y * exp(-(t**2)), 1, -2),
    "logistic": (lambda t, y: y * (1 - y), lambda t, y: 1 / (1 + (1 / y - 1) * exp(-t)), 0.25, 2),
    "tangent": (lambda t, y: 1 + y**2, lambda t, y: interval.tan(t + interval.atan(y)), 0, 1),
    "forced": (lambda t, y: np.cos(t) * y, lambda t, y: y * exp(sin(t)), 2, 4),
    "logarithm": (lambda t, y: np.exp(-y), lambda t, y: interval.log(t + exp(y)), 0, 2),
    "root": (lambda t, y: 1 / y, lambda t, y: sqrt(2 * t + y**2), 1, 2),
    "power": (lambda t, y: -(y**1.5), lambda t, y: (y**-0.5 + t / 2) ** -2, 1, 2),
    "constant": (lambda t, y: 3, lambda t, y: y + 3 * t, 0, 100),
}


def assert_holds(trajectory, solution, y0, end):
    for y, t in product({y0.lo, y0.hi}, np.linspace(0, end, 7).tolist()):
        assert solution(Precise(t), Precise(y)) in Precise(trajectory.at(t)) or t == 0, (y, t)


@pytest.mark.parametrize("name", CLOSED_FORMS)
def test_closed_forms(name):
    f, solution, y, end = CLOSED_FORMS[name]
    trajectory = solve_ivp(f, (0, end), y)
    assert_holds(trajectory, solution, Interval(y), end)
    assert trajectory.y.width < 2e-14 * trajectory.y.mag

    y0 = midrad(y, 0.01)
    trajectory = solve_ivp(f, (0, end), y0)
    assert_holds(trajectory, solution, y0, end)
    ends = [solution(Precise(end), Precise(y)) for y in (y0.lo, y0.hi)]
    assert trajectory.y.width < 1.1 * interval.hull(*ends).width


@pytest.mark.parametrize("name", CLOSED_FORMS)
@pytest.mark.parametrize("radius", [0, 0.05])
def test_long_steps_of_low_order_cost_only_tightness(name, radius, monkeypatch):
    """The remainder and each term of the proof are then large enough to matter."""
    for constant, value in {"_ORDER": 3, "_ORDER_IF_WIDE": 3, "_TOLERANCE": 0.003}.items():
        monkeypatch.setattr(march, constant, value)
    monkeypatch.setattr(march, "_OVERESTIMATE", 10)
    monkeypatch.setattr(march, "_HARMLESS", 1)
    monkeypatch.setattr(splitting, "_MAX_CUTS", 0)
    f, solution, y, end = CLOSED_FORMS[name]
    y0 = midrad(y, radius)
    assert_holds(solve_ivp(f, (0, end / 2), y0), solution, y0, end / 2)


def test_random_linear_systems_agree_with_flint(deep):
    random = np.random.default_rng(0)
    for _ in range(200 if deep else 5):
        n, end = random.integers(2, 5), int(random.choice([-2, 3]))
        A, y0 = random.normal(size=(n, n)), midrad(random.normal(size=n), random.choice([0, 0.1]))
        y = solve_ivp(lambda t, y, A=A: A @ y, (0, end), y0).y
        with flint.ctx.workprec(200):
            flow = IntervalArray((flint.arb_mat(A.tolist()) * end).exp().tolist())
            corners = flint.arb_mat(
                list(product(*zip(y0.lo.tolist(), y0.hi.tolist(), strict=True)))
            )
            ends = IntervalArray((corners * (flint.arb_mat(A.T.tolist()) * end).exp()).tolist())
        assert ends in y
        assert (y.width < 1.001 * (flow @ y0).width + 3e-13 * y.mag.max()).all()


def reference(f, y0, t):
    mp = mpmath.MPContext()
    mp.prec = 80
    return mp.odefun(f, 0, list(map(mp.mpf, y0)))(t)


def test_random_quadratic_systems_agree_with_mpmath(deep):
    random = np.random.default_rng(1)
    for _ in range(100 if deep else 3):
        a, b, c, d, e = (random.integers(-4, 5, 5) / 4).tolist()

        def f(t, y, a=a, b=b, c=c, d=d, e=e):
            return [a * y[0] * y[1] + b * y[1] + t, c * y[0] ** 2 + d * y[1] / (1 + t) + e]

        y0 = midrad(random.uniform(-1, 1, 2), random.choice([0, 0.02]))
        y = solve_ivp(f, (0, 0.5), y0).y
        for corner in set(product(*zip(y0.lo.tolist(), y0.hi.tolist(), strict=True))):
            assert reference(f, corner, 0.5) in y


def test_lorenz(deep):
    def lorenz(t, v):
        x, y, z = v
        return [10 * (y - x), x * (28 - z) - y, x * y - 8 * z / 3]

    # The states are from mpmath's odefun, at 120 bits.
    trajectory = solve_ivp(lorenz, (0, 10 if deep else 1), [15, 15, 36])
    assert [-6.945354159903459, 2.9971546266290305, 35.14435030572242] in trajectory.at(1)
    assert trajectory.y.width.max() < (1e-6 if deep else 3e-12)
    if deep:
        assert [-5.909806554623889, -11.34140315369043, 9.080177822327795] in trajectory.y


def test_van_der_pol_from_a_box():
    """The widths to beat are those of verry 0.4.1."""
    y = solve_ivp(
        lambda t, y: [y[1], (1 - y[0] ** 2) * y[1] - y[0]], (0, 10), midrad([2, 0], 1e-3)
    ).y
    assert (y.width < [4e-4, 0.0099]).all()
    assert [-2.00834, 0.0329] in y


def test_a_turning_box_is_not_wrapped():
    y0 = midrad([1, 0], 0.125)
    y = solve_ivp(lambda t, y: [y[1], -y[0]], (0, 20 * PI), y0).y
    assert y0 in y
    assert y.width.max() < 0.2501


def test_changes_below_the_last_place_add_up():
    y = solve_ivp(lambda t, y: [y[1], -y[0], 2.0**-55], (0, 24), [1, 0, 1]).y
    assert 1 + Fraction(24, 2**55) in y[2]


def test_a_parameter_stays_one_number():
    k = Interval("[0.9, 1.1]")
    y = solve_ivp(lambda t, y: -k * y, (0, 5), 1).y
    assert exp(-5 * k) in y
    assert y.width < 1.3 * exp(-5 * k).width
    # Two intervals with the same ends are two numbers.
    y = solve_ivp(lambda t, y: k * t - Interval("[0.9, 1.1]") * t, (0, 2), 0).y
    assert Interval("[-0.4, 0.4]") in y


def test_a_wide_box_is_cut():
    y = solve_ivp(lambda t, y: -(y**2), (0, 3), Interval(0.25, 1)).y
    assert [Fraction(1, 7), Fraction(1, 4)] in y
    assert y.width < 0.14


def test_a_kink_is_crossed():
    y = solve_ivp(lambda t, y: 1 - y * abs(y), (0, 2), -1).y
    assert interval.tanh(2 - PI / 4) in y
    assert y.width < 1e-13
    y = solve_ivp(lambda t, y: np.maximum(y, 0) + 1, (0, 2), midrad(-1, 0.125)).y
    assert exp(midrad(1, 0.125)) - 1 in y
    assert y.width < 1


def test_every_solution_is_enclosed_where_there_are_several():
    with pytest.raises(VerificationError) as error:
        solve_ivp(lambda t, y: 3 * interval.cbrt(y) ** 2, (0, 1), 0, max_steps=20)
    part = error.value.trajectory
    assert (part.t**3 | 0) in part.y


def test_times_and_intervals_of_times():
    trajectory = solve_ivp(lambda t, y: [y[1], -y[0]], (1, "7.1"), [0, 1])
    assert Fraction("7.1") in trajectory.t
    assert trajectory.at(1).tolist() == [0, 1]
    times = IntervalArray([[1, 2, 3]], [[7, 2.001, 3]])
    states = trajectory.at(times)
    assert states.shape == (2, 1, 3)
    assert sin(times - 1) in states[0]
    assert (states[0].width < sin(times - 1).width * 1.05 + 2e-3).all()
    assert solve_ivp(lambda t, y: y, (2, 2), 5).y == 5
    with pytest.raises(ValueError, match="known for times"):
        trajectory.at(Interval(7, 8))


@pytest.mark.parametrize(
    ("f", "y0", "limit"),
    [
        (lambda t, y: y**2, 1, 1),
        (lambda t, y: interval.floor(t), 0, 1),
        (lambda t, y: 1 / y, 0, 0),
    ],
)
def test_the_time_reached_is_reported(f, y0, limit):
    with pytest.raises(VerificationError, match="blow up") as error:
        solve_ivp(f, (2**30, 2**30 + 2), y0)  # Floats are coarse there, so the end comes soon.
    reached = error.value.trajectory.t.lo
    assert limit - 1e-4 < reached - 2**30 <= limit
    assert f"t = {reached}" in str(error.value)


def test_a_stiff_problem_is_given_up_early():
    with pytest.raises(VerificationError, match="max_steps") as error:
        solve_ivp(lambda t, y: 1e6 * (1 - y), (0, 1), 2)
    assert error.value.trajectory.steps < 300


@pytest.mark.parametrize(
    ("f", "span", "y0", "error", "message"),
    [
        (lambda t, y: y, ("0.1", 1), 1, ValueError, "first time"),
        (lambda t, y: y, (0, Interval(-1, 1)), 1, ValueError, "last time"),
        (lambda t, y: y, (0, 1, 2), 1, ValueError, "pair"),
        (lambda t, y: y, (0, 1), [EMPTY], ValueError, "y0"),
        (lambda t, y: y, (0, 1), np.ones(101), ValueError, "at most 100"),
        (lambda t, y: y[0], (0, 1), [1, 2], ValueError, "as many"),
        (lambda t, y: y if t < 0.5 else -y, (0, 1), 1, TypeError, "one formula"),
        (lambda t, y: y * Interval("[1,]"), (0, 1), 1, ValueError, "unbounded"),
        (lambda t, y: y * sqrt(Interval(-1, 1)), (0, 1), 1, ValueError, "leaves a domain"),
        (lambda t, y: 1 if isinstance(y, float) else 2, (0, 1), 1, ValueError, "plain floats"),
    ],
)
def test_refusals(f, span, y0, error, message):
    with pytest.raises(error, match=message):
        solve_ivp(f, span, y0)


@pytest.mark.usefixtures("close_figures")
def test_the_plot_has_a_tube_for_each_component():
    ax = solve_ivp(lambda t, y: [1, -2], (0, -1), midrad([0, 0], 0.5)).plot()
    extents = [tube.get_paths()[0].get_extents().extents for tube in ax.collections]
    assert np.allclose(extents, [[-1, -1.5, 0, 0.5], [-1, -0.5, 0, 2.5]])


def test_a_parameter_is_followed_closely_from_one_starting_point():
    rate = midrad(1, 0.1)
    y, exact = solve_ivp(lambda t, y, k: -k * y, (0, 1), 1, args=(rate,)).y, exp(-rate)
    assert exact in y
    assert y.width < 1.2 * exact.width


@pytest.mark.parametrize(
    ("f", "end", "exact"),
    [
        (lambda t, y: abs(t - 0.5), 1, 0.25),
        (lambda t, y: abs(t), -1, -0.5),
        (lambda t, y: np.maximum(t - 1, 0) - y, 2, exp(-1)),
    ],
)
def test_a_kink_is_crossed_where_the_solution_stands_still(f, end, exact):
    y = solve_ivp(f, (0, end), 0).y
    assert exact in y
    assert y.width < 1e-12
