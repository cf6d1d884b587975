"""Every way in keeps each number exactly, or is refused."""

import threading
from collections import namedtuple
from decimal import Decimal
from fractions import Fraction

import gmpy2
import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import eye_array
from threadpoolctl import threadpool_info, threadpool_limits

import knn
from interval import Decorated, Interval, IntervalArray
from knn.core import as_numbers, is_nan, one_blas_thread

LONG = 2**53 + 1
COLUMNS = {"t": [LONG - 1, LONG], "v": [0.5, 0.5]}
ROWS = [[LONG - 1, 0.5], [LONG, 0.5]]


@pytest.mark.parametrize(
    "table",
    [
        ROWS,
        tuple(map(tuple, ROWS)),
        np.array(ROWS, object),
        [[np.int64(t), np.float32(v)] for t, v in ROWS],
        [[Decimal(t), v] for t, v in ROWS],
        [[mpmath.mpf(v), t][::-1] for t, v in ROWS],
        [[gmpy2.mpz(t), gmpy2.mpq(v)] for t, v in ROWS],
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).astype({"t": "category"}),
        pd.DataFrame(COLUMNS).astype({"t": "datetime64[ns]"}),
        pd.DataFrame(COLUMNS).set_axis([0, 0], axis=1),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).cast({"t": pl.UInt64, "v": pl.Decimal(9, 2)}),
    ],
)
def test_a_long_integer_beside_floats_is_ranked_exactly(table):
    assert as_numbers(table, "X").tolist() == ROWS
    assert knn.predict(table, [0, 1], table, 1).tolist() == [0, 1]


@pytest.mark.parametrize(
    "column",
    [
        [LONG, None],
        [LONG, float("nan")],
        [Decimal(LONG), Decimal("NaN")],
        [LONG, pd.NaT],
        [Fraction(LONG), pd.NA],
        pd.Series([LONG, None], dtype="Int64"),
        pl.Series([LONG, None]),
        np.array([LONG, "NaT"], "datetime64[ns]"),
        pd.Series(np.array([LONG, "NaT"], "timedelta64[ns]")),
    ],
)
def test_a_missing_value_is_nan_and_rounds_no_other(column):
    numbers = as_numbers(column, "X")
    assert numbers[0] == LONG
    assert is_nan(numbers).tolist() == [False, True]
    with pytest.raises(ValueError, match="X has NaN at row 1"):
        knn.predict(column, [0, 1], [0], 1)


def test_an_interval_in_a_frame_does_not_round_its_neighbours():
    numbers = as_numbers(pd.DataFrame({"t": [LONG], "v": [Interval(0, 1)]}), "X")
    assert LONG in numbers[0, 0]
    assert numbers[0, 1] == Interval(0, 1)


class Ball:
    """As Arb's balls do, it converts to the float or the mpf at its centre."""

    _mpf_ = mpmath.mpf(1)._mpf_

    def __float__(self):
        return 1.0


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([Ball(), 1], "is a Ball"),
        (["0.1", "2"], "is text"),
        ([1j, 2], "Complex"),
        (np.array([1j, 2], object), "is a complex"),
        ([np.ma.masked_equal([0, 1], 1), [2, 3]], "masked"),
        ([[0, np.ma.masked], [2, 3]], "masked"),
        ([Fraction(1, 3), mpmath.mpf(1)], "an mpf would round"),
        ([Decimal("1e-999999999"), 1], "too small"),
        (np.array([np.timedelta64(1, "s"), np.timedelta64(1, "D")], object), "is a timedelta"),
        (eye_array(2), "sparse"),
        (Decorated(IntervalArray([0, 1])), "X must"),
    ],
)
def test_what_cannot_be_read_exactly_is_refused(data, message):
    with pytest.raises((TypeError, ValueError), match=message):
        as_numbers(data, "X")


def test_records_and_matrices_are_plain_rows():
    Range = namedtuple("Range", "lo hi")
    assert as_numbers([Range(0, 1)], "X").tolist() == [[0, 1]]
    assert type(as_numbers(np.ones((2, 2)).view(np.matrix), "X")) is np.ndarray


def test_labels_are_neither_merged_nor_unmasked():
    labels = [LONG, float(LONG - 1)]
    assert knn.KNNClassifier(1).fit([[0], [1]], labels).predict([[0], [1]]).tolist() == labels
    with pytest.raises(ValueError, match="masked"):
        knn.KNNClassifier(1).fit([[0], [1]], np.ma.masked_equal([0, 1], 1))


ASKERS = [
    lambda X, queries: knn.predict(X, [0, 1], queries, 1),
    lambda X, queries: knn.select_k(knn.KNNRegressor(), X, [0, 1], [1], queries, [0, 1]),
    lambda X, queries: knn.KNNRegressor(1).fit(X, [0, 1]).predict(queries),
    lambda X, queries: knn.KNNClassifier(1).fit(X, [0, 1]).kneighbors(queries),
    lambda X, queries: knn.KNNDensity(1).fit(X).score_samples(queries),
]


@pytest.mark.parametrize("ask", ASKERS)
def test_queries_in_another_order_or_unit_are_refused(ask):
    for X in (pd.DataFrame(COLUMNS), pl.DataFrame(COLUMNS), pd.DataFrame(np.eye(2))):
        with pytest.raises(ValueError, match=r"but training had|same order"):
            ask(X, X[list(X.columns)[::-1]])
    days = np.array([[0], [1]], "datetime64[D]")
    with pytest.raises(ValueError, match="counts time in"):
        ask(days, days.astype("datetime64[s]"))


def test_blas_gets_its_threads_back_when_two_users_overlap():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    entered, release = threading.Event(), threading.Event()

    def second():
        with one_blas_thread():
            entered.set()
            release.wait()

    with threadpool_limits(2, "blas"):
        before, other = threads(), threading.Thread(target=second)
        with one_blas_thread():
            other.start()
            entered.wait()
            during = threads()
        release.set()
        other.join()
        assert (during, threads()) == ({1} if before else set(), before)
