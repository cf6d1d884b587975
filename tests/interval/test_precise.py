"""`Precise`, against Fraction and MPFR."""

import operator
import pickle
from decimal import Decimal
from fractions import Fraction
from math import inf
from random import Random

import flint
import gmpy2
import mpmath
import numpy as np
import pytest
from hypothesis import given

import interval
from interval import EMPTY, ENTIRE, Interval, Precise, UndecidedError, VerificationError
from interval.strategies import intervals

OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv]
NAMES = """sqrt exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh cbrt erf erfc floor ceil trunc"""
UNARY = NAMES.split()
BINARY = {"real_pow": pow, "atan2": gmpy2.atan2, "hypot": gmpy2.hypot}


def rounded(function, arguments, bits):
    """MPFR's value, rounded down and up. None where it is not a real number."""
    ends = []
    arguments = [gmpy2.mpfr(gmpy2.mpq(x), max(bits, 53)) for x in arguments]
    for mode in (gmpy2.RoundDown, gmpy2.RoundUp):
        with gmpy2.context(precision=bits, round=mode):
            ends.append(function(*arguments))
    if all(gmpy2.is_finite(x) and abs(gmpy2.get_exp(x)) < 10**5 for x in ends):
        return tuple(Fraction(*map(int, x.as_integer_ratio())) for x in ends)
    return None


def number(random, bits):
    """A number of that precision: ordinary, short, extreme, or next to a landmark."""
    x = Fraction(random.getrandbits(random.choice([3, bits, bits])) or 1)
    x /= 2 ** x.numerator.bit_length()
    kind = random.randrange(6)
    if kind == 0:
        x = random.choice([1, 2, Fraction(1, 4)]) + (x - 1) / 2 ** random.randrange(bits)
    elif kind == 1:
        x = (interval.atan(Precise(1, bits)) * 2 * random.randrange(1, 9)).lo
    else:
        x *= Fraction(2) ** random.randint(*[(-3, 3), (-3, 3), (-12, 12), (-900, 900)][kind - 2])
    return Precise(x * random.choice([1, 1, -1]), bits).lo


@pytest.mark.parametrize("bits", [16, 53, 256])
def test_arithmetic_is_tightest(bits, deep):
    random = Random(bits)
    for _ in range(20_000 if deep else 120):
        a, b, c, d = (number(random, bits) for _ in range(4))
        x, y = Precise(a, bits) | b, Precise(c, bits) | d
        for operation in OPERATORS[: 3 if 0 in y else 4]:
            corners = [rounded(operation, (s, t), bits) for s in (a, b) for t in (c, d)]
            z = operation(x, y)
            assert (z.lo, z.hi) == (min(min(corners)), max(hi for _, hi in corners))
        z = interval.sqrt(Precise(abs(a), bits))
        assert (z.lo, z.hi) == rounded(gmpy2.sqrt, [abs(a)], bits)
        n = random.randint(-9 if a else 1, 40)
        z = Precise(a, bits) ** n
        assert a**n in z
        assert z.width <= abs(a**n) / 2 ** (bits - 3)


def test_a_power_is_rounded_outward_at_every_step():
    for n in (2, 3, 7):
        for a in (1 + Fraction(1, 2**200), -1 - Fraction(1, 2**200)):
            assert a**n in Precise(a) ** n
    a = Fraction(2**255 + 1, 2**255)
    assert a**2 in Precise(a) ** 2
    assert interval.E.lo < (1 + 1 / Precise(10**30)) ** 10**30 < interval.E.hi


@pytest.mark.parametrize("name", [*UNARY, *BINARY])
def test_functions_hold_mpfrs_values_and_are_tight(name, deep):
    random, function = Random(name), getattr(interval, name)
    reference = BINARY.get(name) or getattr(gmpy2, name, None)
    reference = getattr(gmpy2, f"rint_{name}", reference)
    for _ in range(3000 if deep else 30):
        bits = random.choice([24, 100, 256])
        point = [number(random, bits) for _ in range(1 + (name in BINARY))]
        expected = rounded(reference, point, bits)
        if not expected or not any(expected):
            continue
        y = function(*(Precise(t, bits) for t in point))
        assert y.lo <= expected[0] <= expected[1] <= y.hi, point
        assert y.width <= abs(expected[0]) / 2 ** (bits - 3), point
        share = Fraction(random.choice([-3, 3]), 2 ** random.choice([0, 2, 20, bits - 4]))
        box = [Precise(t, bits) | t * (1 + share) for t in point]
        y = function(*box)
        for member in (point, *([getattr(x, end) for x in box] for end in ("lo", "hi"))):
            if (expected := rounded(reference, member, bits)) and all(member):
                assert y.lo <= expected[0] <= expected[1] <= y.hi, (box, member)


@given(intervals(), intervals())
def test_on_floats_it_agrees_with_interval(x, y):
    """That covers domains, poles, crests, and empty and unbounded sets."""
    for name in [
        *UNARY,
        "rint",
        "sign",
        "round_away",
        "absolute",
        "square",
        "negative",
        "reciprocal",
    ]:
        function = getattr(interval, name)
        assert function(Precise(x)).interval == function(x), name
    binary = "add subtract multiply divide minimum maximum hull intersection pow"
    for name in [*BINARY, *binary.split()]:
        function = getattr(interval, name)
        assert function(Precise(x), y).interval == function(x, y), name
    assert interval.fma(Precise(x), y, x).interval == interval.fma(x, y, x)
    for n in (-2, -1, 0, 3):
        assert (Precise(x) ** n).interval == x**n, n
    for name in ("subset", "disjoint", "interior", "certainly_less", "equal"):
        assert getattr(interval, name)(Precise(x), y) == getattr(interval, name)(x, y)


def test_no_digits_are_lost_next_to_a_branch_point():
    x = 1 + Fraction(3, 2**254)
    y = interval.acosh(Precise(x))
    assert (y.lo, y.hi) == rounded(gmpy2.acosh, [x], 256)


def test_a_crest_between_close_ends_is_found():
    pi = 4 * interval.atan(Precise(1))
    step = Precise("[-1e-30, 1e-30]")
    assert interval.sin(pi / 2 + 10**20 * 2 * pi + step).hi == 1
    assert interval.cos(pi + step).lo == -1
    assert interval.cos(pi + 2 * step.hi + step).lo > -1
    assert interval.tan(pi / 2 + step).interval == ENTIRE


def test_a_value_from_mpmath_may_err_in_its_last_bits(monkeypatch):
    x = Fraction(1, 2**145)  # Its sine is less by a share of 2⁻²⁹³.
    too_large = mpmath.libmp.from_man_exp(2**280 + 1, -425)
    monkeypatch.setattr(mpmath.libmp, "mpf_sin", lambda *_: too_large)
    assert interval.sin(Precise(x)).lo < x


def test_a_wrong_value_from_mpmath_is_noticed(monkeypatch):
    monkeypatch.setattr("interval._precise.functions.evaluate", lambda *_, bits: mpmath.mpf(5))
    with pytest.raises(VerificationError, match="mpmath"):
        interval.sinh(Precise(1))


def test_everything_that_interval_takes_is_read_to_full_precision():
    third, long = Fraction(1, 3), Fraction(3**3000, 2**4755)
    with mpmath.workprec(5000), gmpy2.context(precision=5000):
        longs = [mpmath.ldexp(3**3000, -4755), gmpy2.mpfr(gmpy2.mpq(long)), long]
    for given_as, value in [
        *((x, long) for x in longs),
        (flint.arb((3**3000, -4755)), long),
        *((x, third) for x in ("1/3", "[1/3]", third, flint.fmpq(1, 3), np.array(third))),
        *((x, Fraction(1, 10**5000)) for x in ("1e-5000", Decimal("1e-5000"))),
        ("0." + "3" * 2000, Fraction(10**2000 // 3, 10**2000)),
        ("1." + "0" * 3000 + "1", 1 + Fraction(1, 10**3001)),
        ("0x1.00000000000000000001p0", 1 + Fraction(1, 2**80)),
        (3**3000, 3**3000),
        (np.float32(0.1), Fraction(float(np.float32(0.1)))),
    ]:
        x = Precise(given_as, 4000)
        assert x.lo <= value <= x.hi
        assert x.width <= Fraction(value, 2**3998)
    assert Precise("1.5 ± 0.25") == Precise("1.50?25") == Precise(mpmath.iv.mpf([1.25, 1.75]))
    assert 1 + Fraction(1, 2**900) in Precise(flint.arb(1, (1, -900)))
    assert Precise(mpmath.pi, 999) == 4 * interval.atan(Precise(1, 999))
    assert Precise("[1,]").hi == Precise("1e999999999").hi == inf
    assert Precise(EMPTY).is_empty


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Precise(1, 2), ValueError, "two ends"),
        (lambda: Precise(1, 10**9), ValueError, "bits"),
        (lambda: Precise(float("nan")), ValueError, "NaN"),
        (lambda: Precise(1) + inf, ValueError, "infinity"),
        (lambda: Precise("0x1p-9999"), ValueError, "hexadecimal"),
        (lambda: Precise(1j), TypeError, "real numbers"),
        (lambda: Precise(1) + 1j, TypeError, "not defined"),
        (lambda: float(Precise(1)), TypeError, "not one number"),
        (lambda: interval.gamma(Precise(1)), TypeError, "gamma"),
        (lambda: interval.power(Precise(1), Decimal("1e500")), ValueError, "exponent"),
        (lambda: Precise("0.1") < Fraction(1, 10), UndecidedError, "no one answer"),
        (lambda: Precise("0.1") == Fraction(1, 10), UndecidedError, "no one answer"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_it_behaves_as_a_value():
    x = Precise(1) / 3
    assert x < Fraction(1, 3) + Fraction(1, 10**70) < 1 - x
    assert (x + Precise(1, 999)).bits == 999
    assert x == pickle.loads(pickle.dumps(x))
    assert x in eval(repr(x))
    assert {Precise(0.5), Precise("[1, 2]")} == {0.5, Interval(1, 2)}
    assert f"{x:.30}" == f"[0.{'3' * 30}, 0.{'3' * 29}4]"
    assert f"{Precise(10) ** 5000 / 3:.2e}" == "[3.33e+4999, 3.34e+4999]"
    assert Fraction(1, 9) in Fraction(1, 3) ** Precise(2)
    assert Fraction(5, 3) in np.array([1, 2]) @ (np.array([1.0, 2.0]) * x)
    assert np.exp(x) == interval.exp(x)


def test_overflow_and_underflow_keep_an_enclosure():
    big = small = Precise(3)
    for _ in range(80):
        big, small = big * big, 1 / big
    assert (big.hi, small.lo) == (inf, 0)
    assert big.lo > 10**70_000 > 1 / small.hi / 10**70_000
    assert interval.exp(-big).lo == 0 < interval.exp(-big).hi
    assert (-small * small).lo < 0


def test_rumps_example_gets_fifty_digits():
    a, b = Precise(77617), Precise(33096)
    y = 333.75 * b**6 + a**2 * (11 * a**2 * b**2 - b**6 - 121 * b**4 - 2) + 5.5 * b**8 + a / (2 * b)
    assert Fraction(-54767, 66192) in y
    assert y.width < 1e-50


def test_the_logistic_map_runs_five_hundred_steps():
    x = Precise("0.1", 1100)
    with gmpy2.context(precision=3000):
        t = gmpy2.mpfr("0.1")
        for _ in range(500):
            x, t = 3.75 * x * (1 - x), 3.75 * t * (1 - t)
    assert t in x
    assert x.width < 1e-30


def test_a_photon_among_mirrors():
    """Problem 2 of SIAM's hundred-digit challenge. The ray is followed in steps of at most ⅔."""
    x, y, u, v, left = Precise("0.5"), Precise("0.1"), Precise(1), Precise(0), Precise(10)
    while True:
        i, j = (round((p + 2 * d / 3).mid) for p, d in ((x, u), (y, v)))
        along = (i - x) * u + (j - y) * v
        gap = along**2 - (x - i) ** 2 - (y - j) ** 2 + Fraction(1, 9)
        hits = gap > 0 and along > 0
        step = along - interval.sqrt(gap) if hits else Precise("2/3")
        if left < step:
            break
        x, y, left = x + step * u, y + step * v, left - step
        if hits:
            turn = 18 * ((x - i) * u + (y - j) * v)
            u, v = u - turn * (x - i), v - turn * (y - j)
    assert f"{interval.hypot(x + left * u, y + left * v):.10f}" == "[0.9952629194, 0.9952629195]"
