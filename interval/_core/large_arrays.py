"""What large arrays need from the system: threads, and memory that is not handed back."""

from collections.abc import Callable, Iterable
from functools import cache
from threading import Thread
from typing import Any, TypeVar

import numpy as np

from .._rounding.hardware import QUIET

T = TypeVar("T")

_MOST_THREADS = 4  # Each takes the GIL between NumPy's calls, so many would mostly queue for it.
_RETAINED_BYTES = 30 * 2**20  # glibc ignores blocks above 32 MB for this purpose.


@cache
def retain_freed_memory() -> None:
    """Allocate and free one large block, without touching it.

    glibc maps each block above 128 kB afresh and returns it when it is freed, and the page faults
    of every temporary then cost several times the arithmetic. Freeing a larger block raises that
    threshold to its size: see M_MMAP_THRESHOLD in mallopt(3). Other allocators ignore this.
    """
    np.empty(_RETAINED_BYTES, np.uint8)


@cache
def blas_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def allowed_threads() -> int:
    """As many as NumPy's BLAS may use now.

    That follows the cores of the process, OMP_NUM_THREADS, threadpoolctl and joblib's workers. A
    BLAS that cannot be asked gives 1.
    """
    counts = (pool.num_threads or 1 for pool in blas_pools().lib_controllers)
    return min(_MOST_THREADS, min(counts, default=1))


def share(work: Callable[[T], None], jobs: Iterable[T], threads: int) -> None:
    """Do all the jobs, in any order. No thread outlives the call, so a later fork is safe."""
    waiting = iter(list(jobs))  # The iterator of a list gives each item to one thread only.
    errors: list[BaseException] = []

    def take_jobs() -> None:
        try:
            for job in waiting:
                if not errors:
                    work(job)
        except BaseException as error:
            errors.append(error)

    helpers = []
    try:
        for _ in range(threads - 1):
            helper = Thread(target=QUIET.copy().run, args=[take_jobs], name="interval")
            helper.start()
            helpers.append(helper)
    except RuntimeError:  # The system gives no more threads, so those that it gave do the work.
        pass
    take_jobs()
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[0]
