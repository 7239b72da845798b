"""The replies that a page shows without Python: to each Try, single change and slow setting."""

import json
import sys
import zlib
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from types import ModuleType

from labkit.explorers import built, catalogue
from labkit.explorers.frame import Json, describe, frame
from publish.cache import cached, labkit_digest, place

# A stored setting's changes from the defaults, and the controls that do nothing in it.
Entry = tuple[Json, list[str]]


def options(name: str) -> dict[str, list[object]]:
    """The values that each control can have. Texts are left out."""
    return {
        c["name"]: [o["value"] for o in c["options"]] if "options" in c else [False, True]
        for c in describe(name)["controls"]
        if c["kind"] != "text"
    }


def index(name: str) -> list[Entry]:
    """What each reply answers. The first is for the defaults."""
    entries = json.loads((store(name) / "index.json").read_bytes())
    return [(changes, idle) for changes, idle in entries]


def settings(name: str) -> list[Json]:
    """Each stored setting, as its changes from the defaults."""
    return [changes for changes, _ in index(name)]


def is_stored(entries: list[Entry], changes: Json) -> bool:
    """Whether one of an explorer's `index` answers these changes from its defaults."""
    return any(
        all(own.get(key) == changes.get(key) for key in {*own, *changes}.difference(idle))
        for own, idle in entries
    )


def folder(name: str) -> Path:
    """Where `store` puts them."""
    return place(f"replies-{name}", _inputs(name))


def store(name: str) -> Path:
    """The folder in which `N.reply` is the reply to setting N, on the axes of the defaults."""

    def fill(folder: Path) -> None:
        held, entries = frame({"name": name, "live": True}).get("held"), list[Entry]()
        for values in _wanted(name):
            if is_stored(entries, values):
                continue
            try:
                reply = frame({"name": name, "values": values, "held": held, "live": True})
            except Exception as error:
                error.add_note(f"The setting was {str(values)[:200]}.")
                raise
            del reply["values"]
            text = json.dumps(reply, allow_nan=False, separators=(",", ":"))
            (folder / f"{len(entries)}.reply").write_bytes(zlib.compress(text.encode()))
            entries.append((values, reply.get("idle", [])))
        (folder / "index.json").write_text(json.dumps(entries), encoding="utf-8")
        figures(name)  # while this process has its runs

    return cached(f"replies-{name}", _inputs(name), fill)


def load(name: str, index: int) -> Json:
    """The reply to one of `settings`."""
    reply: Json = json.loads(zlib.decompress((store(name) / f"{index}.reply").read_bytes()))
    return reply


def figures(name: str) -> Json:
    """The explorer's part of `built.FILE`."""

    def fill(folder: Path) -> None:
        text = json.dumps(built.for_the_browser(_module(name)))
        (folder / built.FILE.name).write_text(text, encoding="utf-8")

    found: Json = json.loads(
        (cached(f"figures-{name}", _inputs(name), fill) / built.FILE.name).read_bytes()
    )
    return found


def _wanted(name: str) -> Iterator[Json]:
    explorer, choices = catalogue.find(name), options(name)
    wanted: list[Json] = [{}, *(attempt["values"] for attempt in describe(name)["tries"])]
    wanted += [{control: value} for control, values in choices.items() for value in values]
    if explorer.stored:
        every = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
        wanted += filter(explorer.stored, every)
    defaults = explorer.complete({})
    for values in map(explorer.complete, wanted):
        yield {key: value for key, value in values.items() if value != defaults[key]}


def _module(name: str) -> ModuleType:
    catalogue.find(name)
    return sys.modules[f"{catalogue.__name__}.{name.replace('-', '_')}"]


def _inputs(name: str) -> list[str | Path]:
    return [labkit_digest(), Path(str(_module(name).__file__)), Path(__file__)]
