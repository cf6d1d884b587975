"""Run batches of test rows through joblib, with a progress bar and a clean stop."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from tqdm import tqdm

from knn.core import one_blas_thread

from .cluster import Parcel, ship

Result = TypeVar("Result")

PATIENCE = 1
"""Seconds before a bar appears."""

_stop: ContextVar["_Stop | None"] = ContextVar("stop", default=None)
_bar: ContextVar[Any] = ContextVar("bar", default=None)


class _Stop(threading.Event):
    """Tells threads that the caller has left. Processes get a blank one: joblib ends those."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Stop, ()


def checkpoint() -> None:
    """Long loops call this, because nothing else can end a thread after Ctrl-C."""
    stop = _stop.get()
    if stop is not None and stop.is_set():
        raise InterruptedError("the caller has stopped")


def _run(task: Callable[..., Any], problem: Any, batch: Any, stop: _Stop, *args: Any) -> Any:
    token = _stop.set(stop)
    try:
        return task(problem.open() if isinstance(problem, Parcel) else problem, batch, *args)
    finally:
        _stop.reset(token)


class Runner:
    """Applies tasks to one problem, which is all the data that a worker needs."""

    def __init__(self, problem: Any, n_jobs: int | None, progress: bool | None) -> None:
        self.problem, self.n_jobs, self.progress = problem, n_jobs, progress
        self._copies: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_copies": {}}

    @contextmanager
    def working(self, title: str) -> Iterator[Any]:
        """One bar for all the passes inside. By default it appears only on a terminal."""
        if _bar.get() is not None:
            yield _bar.get()
            return
        hidden = None if self.progress is None else not self.progress
        with tqdm(
            desc=title, total=0, unit=" rows", delay=PATIENCE, leave=False, disable=hidden
        ) as bar:
            token = _bar.set(bar)
            try:
                yield bar
            finally:
                _bar.reset(token)

    def _shipped(self) -> Any:
        """The problem, or on Dask a parcel that stands for it."""
        client = getattr(get_active_backend()[0], "client", None)
        return self.problem if client is None else ship(self.problem, client, self._copies)

    def _in_parallel(self, calls: Iterable[Callable[[], Result]]) -> Iterable[Result]:
        streams = get_active_backend(prefer="threads")[0].supports_return_generator
        parallel = Parallel(
            self.n_jobs, prefer="threads", return_as="generator" if streams else "list"
        )
        # No arguments: joblib would store large ones on one Dask worker, and lose them with it.
        return parallel(delayed(call)() for call in calls)

    def map(
        self, task: Callable[..., Result], batches: Sequence[Any], sizes: Sequence[int], *args: Any
    ) -> list[Result]:
        """`task(problem, batch, *args)` for each batch, in order. The bar counts their `sizes`."""
        results = []
        with self.working("certifying") as bar, ExitStack() as cleanup:
            bar.total += sum(sizes)
            outputs: Iterable[Result] = (task(self.problem, batch, *args) for batch in batches)
            if len(batches) > 1 and effective_n_jobs(self.n_jobs) > 1:
                problem, stop = self._shipped(), _Stop()
                cleanup.enter_context(one_blas_thread())
                cleanup.callback(stop.set)
                outputs = self._in_parallel(
                    partial(_run, task, problem, b, stop, *args) for b in batches
                )
            for output, size in zip(outputs, sizes, strict=True):
                results.append(output)
                bar.update(size)
        return results
