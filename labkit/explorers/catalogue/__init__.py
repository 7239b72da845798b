"""The book's explorers. Module `pinned_memory` holds `EXPLORER`, named `pinned-memory`."""

import pkgutil
from functools import cache
from importlib import import_module

from labkit.errors import unknown
from labkit.explorers.declaration import Explorer


def names() -> list[str]:
    """The name of every explorer. None is imported."""
    return list(_names_in(*__path__))


@cache
def _names_in(*folders: str) -> list[str]:
    modules = (module.name for module in pkgutil.iter_modules(folders))
    return sorted(name.replace("_", "-") for name in modules if not name.startswith("_"))


def find(name: object) -> Explorer:
    """The explorer of this name."""
    if not isinstance(name, str) or name not in names():
        raise unknown("explorer", name, names())
    explorer: Explorer = import_module(f"{__name__}.{name.replace('-', '_')}").EXPLORER
    return explorer
