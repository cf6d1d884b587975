"""Call other people's code without its warnings."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from joblib import parallel_config

_is_quiet = ContextVar("is_quiet", default=False)


class _WhileQuiet(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _is_quiet.get()


class _Hushed(Warning, metaclass=_WhileQuiet):
    """Every warning counts as one of these inside `quietly`, and none does elsewhere."""


@contextmanager
def quietly() -> Iterator[None]:
    """Ignore this thread's warnings. `warnings.catch_warnings` swaps the filters of the whole
    process, so that two threads in it can leave every warning ignored for good."""
    filters: Any = warnings.filters
    token, entry = _is_quiet.set(True), ("ignore", None, _Hushed, None, 0)
    filters.insert(0, entry)
    try:
        yield
    finally:
        _is_quiet.reset(token)
        with suppress(ValueError):
            filters.remove(entry)


@contextmanager
def quietly_and_here() -> Iterator[None]:
    """For calls of the user's model. A cluster is for our batches: a `ColumnTransformer` would
    send each of its calls there too, which scikit-learn 1.6 cannot do on Dask."""
    with quietly(), parallel_config(backend="threading"):
        yield
