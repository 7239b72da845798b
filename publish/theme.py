"""The look of the site: its style sheets, and the fonts that they name."""

import shutil
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config

from labkit.plots import palette, svg
from publish.cache import cached
from publish.fetch import NPM_VERSIONS, npm_package

STATIC = Path(__file__).parent / "static"
_FAMILIES = {"source-serif-4": "Source Serif", "inter": "Inter", "jetbrains-mono": "JetBrains Mono"}
_SUBSETS = {"latin": "U+0-2FF, U+2000-2215", "greek": "U+370-3FF"}


def publish_folder(app: Sphinx, folder: Path) -> str:
    """Copy a cached folder into the site, drop its older versions, and give its name there."""
    static = Path(app.outdir) / "_static"
    for copy in static.glob(folder.name.rpartition("-")[0] + "-" + "[0-9a-f]" * 12):
        if copy.name != folder.name:
            shutil.rmtree(copy)
    shutil.copytree(folder, static / folder.name, dirs_exist_ok=True)
    return folder.name


def _fonts() -> Path:
    def fill(folder: Path) -> None:
        rules = []
        for package, family in _FAMILIES.items():
            source = npm_package(f"@fontsource-variable/{package}")
            shutil.copy(source / "LICENSE", folder / f"{package}-LICENSE.txt")
            for subset, characters in _SUBSETS.items():
                for style in ("normal", "italic"):
                    name = f"{package}-{subset}-wght-{style}.woff2"
                    shutil.copy(source / "files" / name, folder)
                    rules.append(
                        f'@font-face {{ font-family: "{family}"; font-style: {style};'
                        f" font-weight: 100 900; font-display: swap; src: url({name});"
                        f" unicode-range: {characters}; }}\n"
                    )
        (folder / "fonts.css").write_text("".join(rules))

        katex = npm_package("katex")
        shutil.copy(katex / "LICENSE", folder / "katex-LICENSE.txt")
        shutil.copy(katex / "dist" / "katex-swap.min.css", folder / "katex.css")
        older_formats = shutil.ignore_patterns("*.ttf", "*.woff")
        shutil.copytree(katex / "dist" / "fonts", folder / "fonts", ignore=older_formats)

    return cached("fonts", [*NPM_VERSIONS.values(), Path(__file__)], fill)


def _figure_styles() -> Path:
    # Paper is white, so print keeps the light colours.
    sheet = (
        f":root {{{palette.declarations('light')}}}\n"
        f'@media screen {{ :root[data-theme="dark"] {{{palette.declarations("dark")}}} }}\n'
        f"{svg.label_rules()}\n"
    )

    def fill(folder: Path) -> None:
        (folder / "figures.css").write_text(sheet)

    return cached("styles", [sheet], fill)


def _add_styles(app: Sphinx) -> None:
    fonts, styles = publish_folder(app, _fonts()), publish_folder(app, _figure_styles())
    app.config.html_static_path.append(str(STATIC))
    made = [f"{fonts}/fonts.css", f"{fonts}/katex.css", f"{styles}/figures.css"]
    for sheet in (*made, "book.css", "explorer.css"):
        app.add_css_file(sheet, priority=900)


def _add_templates(app: Sphinx, config: Config) -> None:
    config.templates_path.insert(0, str(Path(__file__).parent / "templates" / "theme"))


def _write_front_door(app: Sphinx, error: Exception | None) -> None:
    """With no icon of its own, a browser would ask the host's root for one."""
    if not error and app.config.root_doc != "index":
        (Path(app.outdir) / "index.html").write_text(
            '<!DOCTYPE html>\n<link rel="icon" href="_static/favicon.svg">\n'
            f'<meta http-equiv="refresh" content="0; url={app.config.root_doc}.html">\n',
            encoding="utf-8",
        )


def setup(app: Sphinx) -> None:
    app.config.html_favicon = str(STATIC / "favicon.svg")
    app.connect("config-inited", _add_templates)
    app.connect("builder-inited", _add_styles)
    app.connect("build-finished", _write_front_door)
