"""What code from `publish.widening` calls, so that numpy's integers have 64 bits here too."""

import builtins
from typing import Any

import numpy as np

_NARROW, _MASK = np.dtype(np.int32), np.dtype(bool)
_SEQUENCES = (list, tuple, range)
_NUMPY = frozenset({np.ndarray, np.int32})


def wide(value: Any) -> Any:
    """`value`, with 64 bits if it is 32-bit integers, or a tuple of arrays that holds some."""
    kind = type(value)
    if kind in _NUMPY:
        return value.astype(np.int64) if value.dtype == _NARROW else value
    if kind is tuple and value and type(value[0]) in _NUMPY:
        return tuple(map(wide, value))
    return value


def operands(*given: Any) -> list[Any]:
    """Python's integers, and lists of them, as numpy takes them where it has 64 bits."""
    taken, has_type = list(given), False
    for at, value in enumerate(given):
        if type(value) is not np.ndarray and isinstance(value, _SEQUENCES):
            value = taken[at] = wide(np.asarray(value))
        has_type = has_type or getattr(value, "dtype", _MASK) != _MASK
    # Integers take the type of any operand that has one.
    return taken if has_type else [np.int64(x) if type(x) is int else x for x in taken]


def times(left: Any, right: Any) -> Any:
    """The product. `mask * 2**40` would be refused."""
    try:
        product = left * right
    except OverflowError:
        return np.multiply(*operands(left, right))
    return wide(product) if type(product) in _NUMPY else product


def _narrow_indices_of(ufunc: Any) -> None:
    """Indexing, `repeat` and `bincount` take int64 indices there; `reduceat` alone refuses."""

    def reduceat(array: Any, indices: Any, *args: Any, **options: Any) -> Any:
        narrow = np.asarray(indices, dtype=np.intp)
        return np.ufunc.reduceat(ufunc, array, narrow, *args, **options)

    ufunc.reduceat = reduceat


def install() -> None:
    """Give widened code the names that it calls."""
    vars(builtins).update(__wide__=wide, __operands__=operands, __times__=times, __int64__=np.int64)
    for ufunc in {value for value in vars(np).values() if isinstance(value, np.ufunc)}:
        _narrow_indices_of(ufunc)
