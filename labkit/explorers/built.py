"""Figures that take many runs, which the site's build works out so that a browser need not."""

import json
import sys
from collections.abc import Callable, Iterable
from functools import cache, wraps
from itertools import product
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

FILE = Path(__file__).with_name("built.json")

Function = TypeVar("Function", bound=Callable[..., Any])
_declared: list[tuple[Callable[..., Any], tuple[Iterable[Any], ...]]] = []


def built(*options: Iterable[Any]) -> Callable[[Function], Function]:
    """For a function that returns JSON's types, and has these options for each argument.

    A browser looks its results up. Anywhere else they are computed when first asked for.
    """

    def declare(function: Function) -> Function:
        @cache
        @wraps(function)
        def figures(*given: Any) -> Any:
            if sys.platform == "emscripten":
                return _stored()[_key(function, given)]
            return function(*given)

        _declared.append((figures, options))
        return cast(Function, figures)

    return declare


def for_the_browser(module: ModuleType) -> dict[str, Any]:
    """What belongs in `FILE`, of the functions that an explorer's module defines or imports."""
    own = [(each, of) for each, of in _declared if vars(module).get(each.__name__) is each]
    return {_key(each, given): each(*given) for each, of in own for given in product(*of)}


def _key(function: Callable[..., Any], given: tuple[Any, ...]) -> str:
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}{given}"


@cache
def _stored() -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(FILE.read_bytes())
    return stored
