"""NumPy's functions, written once for every `Form`.

A function that only moves elements runs on their positions. Reductions and formulas are made of
the package's own operations. Any other runs as NumPy wrote it, on an array of objects.
"""

import operator
from collections.abc import Iterable
from functools import partial
from inspect import signature
from math import prod
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._core.arithmetic import maximum, minimum
from .._core.array import Axis
from .._core.base import IntervalBase
from .._core.dispatch import Function, as_interval
from .._core.formulas import FORMULAS

if TYPE_CHECKING:
    from .form import Form

F = TypeVar("F", bound="Form")

_APPROXIMATE = (np.sinc, np.i0, np.unwrap, np.angle)


def call(function: Function, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """NumPy's `__array_function__` protocol."""
    if function.__name__.startswith("nan"):
        raise TypeError(
            f"np.{function.__name__} looks for NaN, which an interval never is; test the domain "
            "first, as in np.where(x > 0, np.log(x), 0)"
        )
    if function in _APPROXIMATE:
        raise TypeError(
            f"np.{function.__name__} computes with rounded constants, so a proof would be about "
            "another function; write it out with interval.PI, or use interval.define"
        )
    options = dict(options)
    out, dtype = options.pop("out", None), options.pop("dtype", None)
    check_dtype(dtype)
    ours = _FUNCTIONS.get(function)
    if ours is None or (options and not _takes(ours, options)):
        ours = partial(_on_objects, function)
    result = ours(*arguments, **options)
    return result if out is None else stored(result, out)


def check_dtype(dtype: Any) -> None:
    if dtype is not None and np.dtype(dtype) not in (float, object):
        raise TypeError(f"intervals cannot be turned into {np.dtype(dtype)}")


def _takes(function: Function, options: dict[str, Any]) -> bool:
    try:
        signature(function).bind_partial(**options)
    except TypeError:
        return False
    return True


def stored(result: Any, out: Any) -> Any:
    """Serve NumPy's `out=`, which `array += x` uses too."""
    if _is_form(out) or not _is_form(result):
        out[...] = result
    elif isinstance(out, np.ndarray) and out.dtype == object:
        out[...] = np.array(result)
    else:
        raise TypeError(
            "this array cannot hold what is computed from the argument; write `a = a + x` and not "
            "`a += x`, or start from np.zeros_like(x)"
        )
    return out


def _is_form(x: object) -> bool:
    return hasattr(x, "_lifted")


def leader(items: Iterable[Any]) -> Any:
    """The first form of greatest depth among some items or inside them. None if there is none."""
    best = None
    for x in items:
        if isinstance(x, list | tuple):
            x = leader(x)
        elif isinstance(x, np.ndarray) and x.dtype == object:
            x = leader(x.flat)
        if _is_form(x) and (best is None or x._depth > best._depth):
            best = x
    return best


def lifted(items: Iterable[Any]) -> list[Any]:
    """All the items as forms of one kind."""
    return list(map(leader(items)._lifted, items))


def stacked(kind: F, items: Any) -> F:
    """One form from a sequence, or from an array of objects."""
    if isinstance(items, np.ndarray):
        return _combined(lambda *p: np.reshape(p, items.shape), map(kind._lifted, items.flat))
    rows = list(map(kind._lifted, items))
    if len({row.shape for row in rows}) > 1:
        raise ValueError(f"items of shapes {[row.shape for row in rows]} do not make an array")
    return _combined(lambda *positions: np.array(positions), rows)


def _combined(combine: Function, forms: Iterable[F]) -> F:
    """A new array of elements from several forms. `combine` gets the positions of each."""
    rows, positions, start = [], [], 0
    for x in forms:
        rows.append(x._flattened())
        positions.append(np.arange(start, start + x.size).reshape(x.shape))
        start += x.size
    columns = zip(*rows[0]._aligned(rows), strict=True)
    row = rows[0]._like(*(None if parts[0] is None else np.concatenate(parts) for parts in columns))
    return row._taken(combine(*positions))


def _as_array(x: F) -> F:
    """Some functions give an array even if it has no axes."""
    x._view = x._viewed()
    return x


# Functions that move elements.


def _moving(function: Function, a: Any, *arguments: Any, **options: Any) -> Any:
    return a._rearranged(lambda positions: function(positions, *arguments, **options))


def _reshaping(function: Function, a: Any, *arguments: Any, **options: Any) -> Any:
    """Whether the result is a view depends on the order of the elements in memory."""
    if any(isinstance(x, str) and x.upper() in "AK" for x in (*arguments, *options.values())):
        raise ValueError("the order must be 'C' or 'F', as the layout in memory is not NumPy's")
    result, memory = _moving(function, a, *arguments, **options), a._viewed().memory
    if not memory.has_known_layout:
        result = result.copy()
        result._viewed().memory.entangle(memory)
    return result


def _joining(function: Function, arrays: Any, *arguments: Any, **options: Any) -> Any:
    return _combined(lambda *each: function(each, *arguments, **options), lifted(list(arrays)))


def _with_zeros(function: Function, a: Any, *arguments: Any, **options: Any) -> Any:
    """The zeros that the function fills in are read as position 0, so a 0 is put there."""
    if function is np.diag and a.ndim == 2:
        return _moving(function, a, *arguments, **options)
    return _combined(lambda _, p: function(p, *arguments, **options), [a._lifted(0), a])


def _where(condition: Any, *choices: Any) -> Any:
    mask = np.vectorize(bool, [bool])(np.array(condition)) if _is_form(condition) else condition
    if leader(choices) is None:
        return np.where(mask, *choices)
    return _as_array(_combined(partial(np.where, mask), lifted(choices)))


def _append(arr: Any, values: Any, axis: int | None = None) -> Any:
    return _combined(partial(np.append, axis=axis), lifted([arr, values]))


def _full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    check_dtype(dtype)
    full: Any = np.broadcast_to(lifted([a, fill_value])[1], np.shape(a) if shape is None else shape)
    return _as_array(full.copy())


def _each(function: Function, *arrays: Any) -> Any:
    """For np.atleast_1d and its kin."""
    results = tuple(_moving(function, x) if _is_form(x) else function(x) for x in arrays)
    return results[0] if len(results) == 1 else results


# Reductions and products.

_STEPS: dict[Function, Function] = {
    np.sum: operator.add,
    np.prod: operator.mul,
    np.min: minimum,
    np.max: maximum,
}


def _reduce(reduction: Function, a: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    axes = normalize_axis_tuple(range(a.ndim) if axis is None else axis, a.ndim)
    result = a._reduced(reduction, axes)
    return np.expand_dims(result, axes) if keepdims and axes else result


def folded(x: F, reduction: Function, axes: tuple[int, ...]) -> F:
    """Reduce in pairs, so that n elements take log n steps."""
    kept = [n for i, n in enumerate(x.shape) if i not in axes]
    count = prod(x.shape[i] for i in axes)
    if not count:
        return x._lifted(reduction(np.zeros(x.shape), axes))
    rows = x.copy()._rearranged(
        lambda positions: np.moveaxis(positions, axes, range(len(axes))).reshape(count, *kept)
    )
    while (half := len(rows) // 2) > 0:
        pairs = _STEPS[reduction](rows[:half], rows[-half:])
        rows = np.concatenate([pairs, rows[half:-half]]) if len(rows) % 2 else pairs
    return rows[0].copy()


def _mean(a: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    if not a.size:
        raise ValueError("the mean of no numbers is undefined")
    total = np.sum(a, axis, keepdims=keepdims)
    return total / (a.size // total.size)


def matmul(x: F, y: F) -> F:
    """x @ y from its definition, with NumPy's rules for vectors and stacks of matrices."""
    if not (x.ndim and y.ndim) or x.shape[-1] != y.shape[-2 if y.ndim > 1 else 0]:
        raise ValueError(f"shapes {x.shape} and {y.shape} do not fit for a matrix product")
    if y.ndim == 1:
        return (x * y).sum(-1)
    return (x[..., None] * (y if x.ndim == 1 else y[..., None, :, :])).sum(-2)


# All other functions.


def _on_objects(function: Function, *arguments: Any, **options: Any) -> Any:
    kind = leader([arguments, tuple(options.values())])
    exports: list[tuple[np.ndarray, Form]] = []

    def as_objects(x: Any) -> Any:
        if isinstance(x, list | tuple):
            return type(x)(map(as_objects, x))
        if _is_form(x):
            objects = np.array(x)
            objects.flags.writeable = False  # A write to it would be lost.
            exports.append((objects, x))
            return objects
        holds_floats = isinstance(x, float) or (isinstance(x, np.ndarray) and x.dtype.kind == "f")
        if holds_floats and np.isfinite(x).all():
            x = as_interval(x)  # Or NumPy might combine constants in floats, as np.average does.
        return np.asarray(x) if isinstance(x, IntervalBase) else x

    def as_forms(result: Any) -> Any:
        if type(result) in (list, tuple):
            return type(result)(map(as_forms, result))
        if not (isinstance(result, np.ndarray) and result.dtype == object):
            return result
        form = kind._lifted(result)
        for objects, source in exports:
            if np.may_share_memory(result, objects):
                _as_array(form)._view.memory.entangle(source._viewed().memory)
        return form

    keywords = {name: as_objects(x) for name, x in options.items()}
    with np.errstate(all="ignore"):  # NumPy would report the floats inside an interval.
        try:
            return as_forms(function(*map(as_objects, arguments), **keywords))
        except (AttributeError, RecursionError) as error:
            name = getattr(function, "func", function).__name__
            raise TypeError(f"np.{name} needs plain floats; write out its formula") from error


def _writing(function: Function, target: Any, *arguments: Any, **options: Any) -> None:
    """For a function that writes to its first argument."""
    objects = np.array(target, object)
    _on_objects(partial(function, objects), *arguments, **options)
    stored(lifted([objects, target, *filter(_is_form, arguments)])[0], target)


_KINDS: dict[Function, str] = {
    _moving: """
        array_split broadcast_to delete diagonal dsplit expand_dims flip fliplr flipud hsplit
        matrix_transpose moveaxis repeat resize roll rollaxis rot90 split squeeze swapaxes take
        take_along_axis tile transpose vsplit""",
    _reshaping: "ravel reshape",
    _joining: "column_stack concatenate dstack hstack stack vstack",
    _with_zeros: "diag diagflat tril triu",
    _each: "atleast_1d atleast_2d atleast_3d",
    _reduce: "sum prod min max",
    _writing: "copyto fill_diagonal place put put_along_axis putmask",
}
_FUNCTIONS: dict[Function, Function] = {
    **{
        getattr(np, name): partial(kind, getattr(np, name))
        for kind, names in _KINDS.items()
        for name in names.split()
    },
    **FORMULAS,
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: lambda a, axis=None: a.size if axis is None else a.shape[axis],
    np.real: lambda a: a,  # As for floats. NumPy 2.6 copies an array of objects.
    np.real_if_close: lambda a, tol=100: a,
    np.copy: lambda a: _as_array(a.copy()),
    np.where: _where,
    np.append: _append,
    np.full_like: _full_like,
    np.empty_like: lambda a, dtype=None, *, shape=None: _full_like(a, 0, dtype, shape=shape),
    np.zeros_like: lambda a, dtype=None, *, shape=None: _full_like(a, 0, dtype, shape=shape),
    np.ones_like: lambda a, dtype=None, *, shape=None: _full_like(a, 1, dtype, shape=shape),
    np.amin: partial(_reduce, np.min),
    np.amax: partial(_reduce, np.max),
    np.mean: _mean,
}
