"""Sizes, rates and times: read as people write them, and printed the same way.

Sizes. `MiB` is 2**20 bytes and `MB` is 10**6. A bare letter (`256M`, `256m`) is binary, as it
is in nccl-tests. Letter case is ignored, except that `Mb` and `Gb` name bits and are refused.

Rates. `B` is bytes and `b` is bits, in powers of ten. A bare letter (`400G`) is bits a second,
as it is on a NIC's label. A number with no unit is bytes a second.
"""

import math
import re
from decimal import Decimal
from functools import lru_cache
from numbers import Real

from labkit.errors import InputError, quote, unknown

PS_PER_SECOND = 10**12

_QUANTITY = re.compile(
    r"\s*([+-]?(?:(?:\d[\d_]{0,30}\.?\d{0,30}|\.\d{1,30})(?:e[+-]?\d{1,3})?|nan|inf(?:inity)?))"
    r"\s*([^\d\s.,+-]\S{0,15})?\s*",
    re.IGNORECASE,
)
_PREFIXES = {"k": 1, "M": 2, "G": 3, "T": 4}
_SIZES: dict[str, int] = {
    "B": 1,
    "byte": 1,
    "bytes": 1,
    **{f"{p.upper()}iB": 1024**n for p, n in _PREFIXES.items()},
    **{f"{p}B": 1000**n for p, n in _PREFIXES.items()},
    **{f"{p.upper()}{i}": 1024**n for p, n in _PREFIXES.items() for i in ("", "i")},
}
_BYTE_RATES = {f"{unit}/s": scale for unit, scale in _SIZES.items() if unit.endswith("B")}
_BIT_RATES = {
    f"{p}{spelling}": Decimal(1000**n) / 8
    for p, n in _PREFIXES.items()
    for spelling in ("b/s", "bps", "bit/s", "bits/s", "bit", "bE", "b", "")
}
_TIMES = {"s": 0, "ms": -3, "us": -6, "µs": -6, "ns": -9, "ps": -12}


def parse_size(value: object, what: str = "size") -> int:
    """A positive, whole number of bytes, from a number or from text such as `256MiB`."""
    number, unit = _split(value, what, "256MiB")
    if re.fullmatch(r"[KMGT]b|(?i:[kmgt]?bits?)", unit):
        raise InputError(
            f"{what} {quote(value)} is in bits. Give bytes, with a capital B, such as 256MB."
        )
    size = number * (_scale(unit, _SIZES, what) if unit else 1)
    if size != int(size) and (size < 1024 or not unit):
        raise InputError(f"{what} {quote(value)} is not a whole number of bytes.")
    return round(size)


def parse_rate(value: object, what: str = "rate") -> float:
    """Bytes a second, from a number or from text such as `50GB/s`, `400 Gb/s` or `400G`."""
    return _known_rate(value, what) if isinstance(value, str) else _rate(value, what)


def parse_time(value: object, what: str = "time") -> float:
    """Seconds, from a number or from text such as `1.5us`. Zero is allowed."""
    return _known_time(value, what) if isinstance(value, str) else _time(value, what)


def _rate(value: object, what: str) -> float:
    number, unit = _split(value, what, "400Gb/s or 50GB/s")
    if not unit:
        return float(number)
    in_bytes = re.fullmatch(r"([kKmMgGtT]i?)?B(/s|/sec|ps)?", unit)
    if in_bytes:
        return float(number * _scale(f"{in_bytes[1] or ''}B/s", _BYTE_RATES, what))
    spelling = unit.casefold().replace("/sec", "/s")
    for name, scale in _BIT_RATES.items():
        if name.casefold() == spelling:
            return float(number * scale)
    valid = ["Gb/s", "GB/s", "Mb/s", "MB/s", "Tb/s", "TB/s", "GiB/s", "G"]
    raise unknown(f"unit of {what}", unit, valid)


def _time(value: object, what: str) -> float:
    number, unit = _split(value, what, "1.5us", zero=True)
    return float(number.scaleb(_scale(unit, _TIMES, what) if unit else 0))


# Every part of every machine reads the same few figures from the catalogue.
_known_rate, _known_time = lru_cache(1024)(_rate), lru_cache(1024)(_time)


def format_size(size: float) -> str:
    """A size in binary units: `256 MiB`."""
    return _scaled(size, 1024, ["B", "KiB", "MiB", "GiB", "TiB"])


def format_rate(rate: float) -> str:
    """Bytes a second in decimal units: `31.5 GB/s`."""
    return _scaled(rate, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"])


def format_bit_rate(rate: float) -> str:
    """Bytes a second as a network's label gives them: `400 Gb/s`."""
    return _scaled(rate * 8, 1000, ["b/s", "kb/s", "Mb/s", "Gb/s", "Tb/s"])


def format_time(seconds: float) -> str:
    """A time in the unit that suits it: `18.4 ms`."""
    return _scaled(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]) if seconds else "0 s"


def _split(value: object, what: str, example: str, zero: bool = False) -> tuple[Decimal, str]:
    is_quantity = isinstance(value, str | Real) and not isinstance(value, bool)
    match = _QUANTITY.fullmatch(str(value)[:200]) if is_quantity else None
    if not match:
        raise InputError(f"cannot read {what} {quote(value)}. Write it like {example}.")
    number = Decimal(match[1].replace("_", ""))
    if not math.isfinite(number):
        raise InputError(f"{what} must be a finite number, not {quote(value)}.")
    if number < 0 or (number == 0 and not zero):
        bound = "zero or more" if zero else "more than zero"
        raise InputError(f"{what} must be {bound}, not {quote(value)}.")
    return number, match[2] or ""


def _scale(unit: str, scales: dict[str, int], what: str) -> int:
    for name, scale in scales.items():
        if name.casefold() == unit.casefold():
            return scale
    raise unknown(f"unit of {what}", unit, scales)


def _scaled(value: float, step: int, names: list[str]) -> str:
    power = 0
    while abs(value) >= step - 0.5 and power < len(names) - 1:
        value /= step
        power += 1
    digits = f"{value:.0f}" if abs(value) >= 999.5 else f"{value:.3g}"
    return f"{digits} {names[power]}"
