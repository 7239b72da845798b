"""The types of the values in a machine file, and the messages for values that don't fit them."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    model_validator,
)

from labkit.errors import InputError, quote, unknown
from labkit.units import format_rate, format_time, parse_rate, parse_size, parse_time

# From the nearest to the farthest, as `nvidia-smi topo -m` names them.
PATH_CLASSES = ("PIX", "PXB", "PHB", "NODE", "SYS")

_SLOWEST, _FASTEST = 1e6, 1e15
_LONGEST_SECONDS = 1.0
# What a value must be, by how the name of pydantic's complaint begins.
_WANTED = {
    "greater_than_equal": "at least {ge}",
    "greater_than": "more than {gt}",
    "less_than_equal": "at most {le}",
    "less_than": "less than {lt}",
    "bool_": "true or false",
    "int_": "a whole number",
    "float_": "a number",
    "finite_number": "a finite number",
    "string_too_short": "at least one character long",
    "string_pattern": "one line of text",
    "string_": "text",
    "literal_": "{expected}",
    **dict.fromkeys(("model_", "dict_"), "a mapping of keys to values"),
    **dict.fromkeys(("tuple_", "list_"), "a list"),
}


class Record(BaseModel):
    """A frozen mapping whose keys are read in any letter case."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        values = {}
        for key, value in given.items():
            name = field_name(key)
            if name not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
            if name in values:
                raise InputError(f"{quote(key)} is given twice.")
            values[name] = value
        return cls._with_defaults(values)

    @classmethod
    def _with_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        return values


def field_name(key: object) -> str:
    """A key as the models spell it."""
    return str(key).strip().casefold().replace("-", "_")


def one_of(*valid: object, strip: str = "") -> BeforeValidator:
    """Accept these values, in any letter case and after a prefix, as in `Gen4` or `x16`."""
    by_text = {str(value).casefold(): value for value in valid}

    def read(given: object) -> object:
        text = str(given).strip().casefold().removeprefix(strip).strip().removesuffix(".0")
        if text in by_text:
            return by_text[text]
        if isinstance(valid[0], str):
            raise unknown("value", given, map(str, valid))
        raise InputError(f"{quote(given)} is impossible. Choose from: {', '.join(by_text)}.")

    return BeforeValidator(read)


def up_to(most: int) -> BeforeValidator:
    """Accept a whole number from 1 to `most`."""

    def read(given: object) -> int:
        text = str(given).strip().removesuffix(".0")
        if not (text.isdecimal() and len(text) < 20 and 1 <= int(text) <= most):
            raise InputError(f"must be a whole number from 1 to {most:,}, not {quote(given)}.")
        return int(text)

    return BeforeValidator(read)


def explain(error: ValidationError, document: Mapping[str, Any]) -> InputError:
    """The first of pydantic's complaints, in the file's own terms."""
    first = error.errors()[0]
    # A step with brackets is one of pydantic's own, such as a branch of a union.
    place = [str(step) for step in first["loc"] if "[" not in str(step)]
    if place[:1] == ["parts"] and len(place) > 1:
        # parts.3.gpu.lanes reads better as gpu0.lanes.
        parts = next(value for key, value in document.items() if field_name(key) == "parts")
        part = list(parts)[int(place[1])]
        name = part.get("name") if isinstance(part, Mapping) else None
        place = [name[:40] if isinstance(name, str) else f"part {int(place[1]) + 1}", *place[3:]]
    if first["type"] == "value_error":
        message = str(first["ctx"]["error"])
    elif first["type"] == "missing":
        message = "this key is required."
    elif first["type"] in ("too_long", "string_too_long"):
        unit = "entries" if first["type"] == "too_long" else "characters"
        message = f"the limit is {first['ctx']['max_length']:,} {unit}."
    else:
        wanted = next((w for start, w in _WANTED.items() if first["type"].startswith(start)), None)
        limits = {key: _plain(limit) for key, limit in first.get("ctx", {}).items()}
        given = quote(first["input"])
        message = (
            f"must be {wanted.format(**limits)}, not {given}." if wanted else f"cannot be {given}."
        )
    return InputError(f"{'.'.join(place)}: {message}" if place else message)


def _plain(limit: object) -> str:
    return f"{limit:,}".removesuffix(".0") if isinstance(limit, int | float) else str(limit)


def _reach(given: object) -> bool | str:
    text = str(given).strip().upper()
    if text in ("TRUE", "ON", "YES", "1", "FALSE", "OFF", "NO", "0"):
        return text in ("TRUE", "ON", "YES", "1")
    if text not in PATH_CLASSES:
        raise unknown("value", given, ["true", "false", *PATH_CLASSES])
    return text


def _possible_rate(rate: float) -> float:
    if not _SLOWEST <= rate <= _FASTEST:
        raise InputError(
            f"{format_rate(rate)} is outside the limits of {format_rate(_SLOWEST)} to"
            f" {format_rate(_FASTEST)}. Give the unit, as in 400Gb/s or 50GB/s."
        )
    return rate


def _possible_time(seconds: float) -> float:
    if seconds > _LONGEST_SECONDS:
        raise InputError(f"{format_time(seconds)} is past the limit of 1 s. Give the unit: 1.5us.")
    return seconds


def _written_in(unit: str, scale: float, parse: Callable[[str], float]) -> PlainSerializer:
    """Write text such as `50GB/s`, if that reads back as exactly the same value."""

    def write(value: float) -> str | float:
        text = f"{value / scale:.12g}{unit}"
        return text if parse(text) == value else value

    return PlainSerializer(write)


Size = Annotated[int, BeforeValidator(lambda given: parse_size(given)), Field(le=2**50)]
Rate = Annotated[
    float,
    BeforeValidator(lambda given: parse_rate(given)),
    AfterValidator(_possible_rate),
    _written_in("GB/s", 1e9, parse_rate),
]
BitRate = Annotated[Rate, _written_in("Gb/s", 1e9 / 8, parse_rate)]
Time = Annotated[
    float,
    BeforeValidator(lambda given: parse_time(given)),
    AfterValidator(_possible_time),
    _written_in("ns", 1e-9, parse_time),
]
Name = Annotated[str, Field(min_length=1, max_length=64, pattern=r"^[^\x00-\x1f\x7f-\x9f]+$")]
Generation = Annotated[int, one_of(1, 2, 3, 4, 5, 6, strip="gen")]
Lanes = Annotated[int, one_of(1, 2, 4, 8, 16, strip="x")]
Payload = Annotated[int, one_of(128, 256, 512, 1024, 2048, 4096)]
Fragment = Annotated[int, one_of(32, 64, 128, 256, 512, 1024, 2048, 4096)]
ErrorRate = Annotated[float, Field(ge=0, le=1e-5)]
# On, off, or on for devices no farther apart than a path class, as NCCL's levels are.
Reach = Annotated[bool | str, BeforeValidator(_reach)]
