"""One colour for each kind of part, the same in every drawing and timeline.

Marks name a role, never a colour. Each role has a light and a dark value, and `on-ROLE` is the
ink that reads on it. The hues stay apart under the three kinds of colour blindness.
"""

from functools import cache
from typing import Literal

from labkit.errors import unknown

Theme = Literal["light", "dark"]
THEMES: tuple[Theme, ...] = ("light", "dark")
FONT = "Inter, Helvetica, Arial, sans-serif"
"""The book ships Inter. Notebooks and reports take the first of these that the reader has."""

_PARTS = {
    "gpu": ("#009e73", "#1fb88b"),
    "host": ("#e69f00", "#f0a81c"),
    "memory": ("#56b4e9", "#8fd3f7"),
    "pcie": ("#0072b2", "#4a90d9"),
    "nvlink": ("#332288", "#6d3fe0"),
    "socket-link": ("#882255", "#b83a78"),
    "network": ("#d55e00", "#e06420"),
    "compute": ("#eedc52", "#f3ea7a"),
    "wait": ("#c9ced6", "#3d434c"),
}
_PAGE = {
    "ink": ("#1c2430", "#e6e9ee"),
    "muted": ("#5b6675", "#a3adba"),
    "grid": ("#e2e6eb", "#2e353f"),
    "surface": ("#f3f5f8", "#1f252d"),
    "paper": ("#ffffff", "#14181e"),
    "route": ("#ffe27a", "#6b5a17"),
}
PARTS = tuple(_PARTS)
SERIES = ("pcie", "network", "gpu", "host", "nvlink", "memory", "socket-link")
"""Roles for curves that stand for no part, in the order in which to use them."""

_KINDS = {
    "gpu": ("gpu", "hbm", "copy-engine", "message-engine", "kernel", "noc"),
    "host": ("cpu", "cores", "tx", "rx", "launch"),
    "memory": ("dram", "staging", "nmc"),
    "pcie": ("root-port", "pcie-switch", "root-complex", "bridge"),
    "nvlink": ("nvswitch", "c2c"),
    "socket-link": ("socket", "upi", "xgmi"),
    "network": ("nic", "network-switch", "ethernet", "infiniband", "fabric"),
    "compute": ("reduce", "sm"),
    "wait": ("sync", "idle", "pause", "latency"),
}
_SPELLINGS = {
    word.casefold(): word
    for word in "C2C CPU GPU HBM InfiniBand NIC NMC NVLink NVSwitch PCIe SM UPI".split()  # noqa: SIM905
}
_NAMES = {"socket": "socket link", "noc": "on-chip link", "tx": "sending", "rx": "receiving"}
_NAMES |= {"bridge": "host bridge"}
_ROLE_OF_KIND = {kind: role for role, kinds in _KINDS.items() for kind in (role, *kinds)}


def role_of(kind: str) -> str:
    """The role that colours a kind of part, link or work. A kind not known here is grey.

    `socket` is the kind of the link between sockets; the processor itself is `cpu`.
    """
    return _ROLE_OF_KIND.get(kind, "muted")


def name_of(kind: str) -> str:
    """A kind, as a legend spells it."""
    if kind in _NAMES:
        return _NAMES[kind]
    return " ".join(_SPELLINGS.get(word.casefold(), word) for word in kind.split("-"))


def colour(role: str, theme: str = "light") -> str:
    """A role's colour, as `#rrggbb`."""
    if theme not in THEMES:
        raise unknown("theme", theme, THEMES)
    if role not in ROLES:
        raise unknown("colour role", role, ROLES)
    return ROLES[role][theme == "dark"]


@cache
def variable(role: str) -> str:
    """A role as CSS: the page's `--lk-ROLE` if it has one, else the light colour."""
    return f"var(--lk-{role},{colour(role)})"


def declarations(theme: str) -> str:
    """Every `--lk-ROLE` of a theme, to go between the braces of a CSS rule."""
    return "".join(f"--lk-{role}:{colour(role, theme)};" for role in ROLES)


def luminance(hex_colour: str) -> float:
    """Relative luminance, as WCAG defines it."""
    channels = [value / 255 for value in bytes.fromhex(hex_colour[1:])]
    r, g, b = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * r + 0.7152 * g + 0.0722 * b


def _ink_on(fill: str) -> str:
    # Black and white give equal contrast at this luminance.
    return "#000000" if luminance(fill) > 0.179 else "#ffffff"


ROLES: dict[str, tuple[str, str]] = {
    **_PARTS,
    **_PAGE,
    **{f"on-{role}": (_ink_on(a), _ink_on(b)) for role, (a, b) in (_PARTS | _PAGE).items()},
}
