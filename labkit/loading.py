"""Find the machine that a user means: a preset's name, or a file."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from labkit.errors import InputError, quote
from labkit.hardware.files import MOST_FILE_BYTES, from_yaml, preset, preset_names
from labkit.hardware.machine import Machine
from labkit.nccl.environment import with_environment

MachineLike = Machine | str | os.PathLike[str]


def load_machine(name_or_path: MachineLike, env: Mapping[str, object] | None = None) -> Machine:
    """A preset by its name, the machine in a YAML file, or the one that tool output describes.

    `env` has any of NCCL's variables, such as `{"NCCL_ALGO": "Ring"}`, which become its knobs.
    """
    machine = _found(name_or_path)
    return machine if env is None else with_environment(machine, env)


def _found(name_or_path: MachineLike) -> Machine:
    if isinstance(name_or_path, Machine):
        return name_or_path
    if not isinstance(name_or_path, str | os.PathLike):
        raise InputError(f"a machine is a preset's name or a path, not {quote(name_or_path)}.")
    name, path = os.fspath(name_or_path), Path(name_or_path).expanduser()
    looks_like_a_name = isinstance(name_or_path, str) and path.name == name and not path.suffix
    if looks_like_a_name and (name in preset_names() or not os.path.exists(name)):  # noqa: PTH110
        return preset(name)
    # The readers are slow to import in a browser, and a preset needs none.
    from labkit.readers.machine import machine_from_files

    if _is_tool_output(path):
        return machine_from_files([path])[0]
    try:
        with path.open("rb") as file:
            return from_yaml(file.read(MOST_FILE_BYTES + 1))
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _is_tool_output(path: Path) -> bool:
    """A machine file may quote a tool in its comments, so its own marks are looked for first."""
    if path.suffix.lower() in (".yaml", ".yml") or not os.path.isfile(path):  # noqa: PTH113
        return os.path.isdir(path)  # noqa: PTH112
    from labkit.readers import recognise
    from labkit.readers.source import from_path

    text = from_path(path).text
    return not re.search(r"(?m)^parts:", text) and recognise(text) is not None
