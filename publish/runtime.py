"""What brings an explorer to life: Pyodide, labkit's dependencies, labkit, and scripts."""

import io
import json
import re
import shutil
import tarfile
import tempfile
import zipfile
from importlib.metadata import distribution, version
from pathlib import Path

from labkit.engine import wasm
from labkit.explorers import built, catalogue
from publish import replies, widening
from publish.cache import ROOT, cached, labkit_digest, labkit_files
from publish.fetch import NPM_VERSIONS, WASM_WHEELS, node, npm_package, wasm_wheels
from publish.jobs import JobError
from publish.webassembly import engine_library

_LIVE = Path(__file__).parent / "live"
_PURE_PACKAGES = ["pydantic", "annotated-types", "typing-extensions", "typing-inspection", "PyYAML"]
_PYODIDE_FILES = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json"]
_NODE = Path(__file__).parent / "node"
_PRECOMPILE = _NODE / "precompile.mjs"
# Tests, type stubs, C headers and build tools: most of the wheels' bytes, and never imported.
_UNUSED = re.compile(
    r"(^|/)(tests|testing|f2py|include|_examples|_pyinstaller|__pycache__)/|^pydantic/(v1/|mypy)"
    r"|\.(pyi|pxd|a)$|/RECORD$"
)
_NOT_IN_THE_BROWSER = re.compile(r"labkit/(cli|course)/")


def python_runtime() -> Path:
    """Pyodide and `packages.pack`. These change only when a pin does, so readers keep them."""

    def fill(folder: Path) -> None:
        pyodide = npm_package("pyodide")
        for name in _PYODIDE_FILES:
            shutil.copy(pyodide / name, folder)
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copy(pyodide / "python_stdlib.zip", scratch)
            _pack_dependencies(Path(scratch) / "packages.zip")
            node(_PRECOMPILE, pyodide, scratch, folder)
        _repack(folder / "packages.zip")

    pins = [NPM_VERSIONS["pyodide"], *_PYODIDE_FILES, *WASM_WHEELS, *map(version, _PURE_PACKAGES)]
    return cached("python", [*pins, _UNUSED.pattern, _PRECOMPILE], fill)


def browser_labkit() -> Path:
    """`labkit.pack`: the package as it stands, widened, as bytecode, with its loop compiled."""
    members = {file.relative_to(ROOT).as_posix(): file for file in labkit_files()}
    members = {name: file for name, file in members.items() if not _NOT_IN_THE_BROWSER.match(name)}
    for place in catalogue.__path__:
        members |= {f"labkit/explorers/catalogue/{f.name}": f for f in Path(place).glob("*.py")}
    members |= {file.name: file for file in sorted(_LIVE.glob("*.py"))}
    members[wasm.LIBRARY.relative_to(ROOT).as_posix()] = engine_library()
    members[built.FILE.relative_to(ROOT).as_posix()] = _built_figures()

    def fill(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            with zipfile.ZipFile(Path(scratch) / "labkit.zip", "w") as archive:
                for name, file in members.items():
                    archive.writestr(name, _for_the_browser(name, file))
            node(_PRECOMPILE, npm_package("pyodide"), scratch, folder)
        _repack(folder / "labkit.zip")

    tools: list[str | Path] = [NPM_VERSIONS["pyodide"], _PRECOMPILE, Path(widening.__file__)]
    return cached("labkit", [*tools, *members, *members.values()], fill)


def scripts() -> Path:
    """The pages' scripts, and their worker's."""
    files = sorted(_LIVE.glob("*.js"))

    def fill(folder: Path) -> None:
        for file in files:
            shutil.copy(file, folder)

    return cached("live", [*(file.name for file in files), *files], fill)


def _built_figures() -> Path:
    def fill(folder: Path) -> None:
        figures = {k: v for name in catalogue.names() for k, v in replies.figures(name).items()}
        (folder / built.FILE.name).write_text(json.dumps(figures), encoding="utf-8")

    return cached("figures", [labkit_digest()], fill) / built.FILE.name


def _for_the_browser(name: str, file: Path) -> str | bytes:
    if not (name.startswith("labkit/") and name.endswith(".py")):
        return file.read_bytes()
    try:
        return widening.widened(file.read_text(encoding="utf-8"))
    except ValueError as error:
        raise JobError(f"{name}, {error}") from error


def _repack(file: Path) -> None:
    """As a gzipped tar, which a browser unpacks by itself while Pyodide starts.

    It is not named `.gz`, as some hosts would then have the browser unpack it twice.
    """
    pack = file.with_suffix(".pack")
    with (
        zipfile.ZipFile(file) as old,
        tarfile.open(pack, "w:gz", compresslevel=6, format=tarfile.USTAR_FORMAT) as new,
    ):
        for member in old.infolist():
            if not member.is_dir():
                entry = tarfile.TarInfo(member.filename)
                entry.size = member.file_size
                new.addfile(entry, io.BytesIO(old.read(member)))
    file.unlink()


def _pack_dependencies(target: Path) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for path in wasm_wheels():
            with zipfile.ZipFile(path) as wheel:
                for name in wheel.namelist():
                    if not _UNUSED.search(name):
                        archive.writestr(name, wheel.read(name))
        for package in _PURE_PACKAGES:
            for file in distribution(package).files or []:
                # PyYAML falls back to Python when its C extension is absent.
                if file.suffix not in (".so", ".pyd") and not _UNUSED.search(file.as_posix()):
                    archive.writestr(file.as_posix(), file.read_binary())


def run_under_pyodide(source: str) -> str:
    """What a Python program prints under Node, with the very files that the site serves."""
    return node(_NODE / "run.mjs", python_runtime(), browser_labkit(), scripts(), stdin=source)
