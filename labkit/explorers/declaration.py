"""What an explorer is: a question, a few controls, and a pure function from them to a view."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from labkit.errors import InputError, quote, unknown
from labkit.plots.marks import Panel

Value = str | int | float | bool
Values = Mapping[str, Any]
State = tuple[dict[str, Value], dict[str, Value] | None]
"""The controls' values, and those of the run kept to compare with."""

LONGEST_TEXT = 4_000_000


@dataclass(frozen=True)
class Choice:
    """One of a few options, in a menu. `options` lists values, or maps each to its label."""

    kind: ClassVar[str] = "choice"
    name: str
    label: str
    options: Mapping[Any, str] | tuple[Value, ...]
    default: Value
    help: str = ""

    @property
    def labels(self) -> dict[Value, str]:
        """Each option's label, in order."""
        if isinstance(self.options, Mapping):
            return dict(self.options)
        return {option: str(option) for option in self.options}

    def check(self, value: object) -> Value:
        """The option that `value` is, or spells."""
        for option in self.labels:
            same = option == value and isinstance(option, bool) == isinstance(value, bool)
            if same or str(option) == value:
                return option
        raise unknown(f"value of {self.name}", value, map(str, self.labels))


@dataclass(frozen=True)
class Slider(Choice):
    """One of an ordered run of options, on a slider."""

    kind: ClassVar[str] = "slider"


@dataclass(frozen=True)
class Toggle:
    """On or off."""

    kind: ClassVar[str] = "toggle"
    name: str
    label: str
    default: bool = False
    help: str = ""

    def check(self, value: object) -> Value:
        """`value`, if it is true or false."""
        if not isinstance(value, bool):
            raise InputError(f"{self.name} must be true or false, not {quote(value)}.")
        return value


@dataclass(frozen=True)
class Text:
    """Lines of text, pasted or read from a file. A paste replaces a `sample` whole."""

    kind: ClassVar[str] = "text"
    name: str
    label: str
    default: str = ""
    help: str = ""
    sample: bool = False

    def check(self, value: object) -> Value:
        """`value`, if it is text of at most `LONGEST_TEXT` characters."""
        if not isinstance(value, str):
            raise InputError(f"{self.name} must be text, not {quote(value)}.")
        if len(value) > LONGEST_TEXT:
            raise InputError(
                f"{self.label} is longer than {LONGEST_TEXT:,} characters. "
                "Give a shorter text, or use the labkit command on the file."
            )
        return value


Control = Choice | Toggle | Text


@dataclass(frozen=True)
class Try:
    """A setting one click away: the defaults, with `values` changed."""

    label: str
    values: Values


@dataclass(frozen=True)
class Field:
    """A knob of a part, as it is typed. With no `options`, the reader types its value."""

    knob: str
    label: str
    value: str
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Editor:
    """Lets the reader change the parts of the drawing that is panel number `panel`.

    Each change is written as `KNOB=VALUE` in the text named `control`. `label` is that of the menu
    of parts, and `rewiring.changeable` gives `parts`.
    """

    panel: int
    control: str
    label: str
    parts: Mapping[str, tuple[Field, ...]]


@dataclass(frozen=True)
class View:
    """What an explorer shows. It has the same number of panels whatever the controls say.

    `seconds` is the time that answers the question, and `headline` gives the result in a few
    words (by default, that time). `explanation` says what limits it. `yaml` is the machine's
    file and `command` the command line that gives the same result, where there is one.
    `idle` names the controls that do nothing in this setting; front ends grey them out. The
    view must be the same whatever they are set to.
    """

    panels: tuple[Panel, ...]
    seconds: float
    explanation: str
    headline: str = ""
    yaml: str = ""
    command: str = ""
    idle: tuple[str, ...] = ()
    output: str = ""  # what a tool printed; shown above the panels, in its own columns
    editors: tuple[Editor, ...] = ()


@dataclass(frozen=True)
class Explorer:
    """An explorer. `title` is the question that it answers.

    `view` gets every control's checked value by name. It must depend on nothing else, because
    its results are cached, and raises `InputError` for a combination that cannot be simulated.
    `columns` names controls to set side by side, under the others. `stored` picks out further
    settings whose replies the site's build stores: those that a browser would take a second over.
    """

    name: str
    title: str
    controls: tuple[Control, ...]
    view: Callable[[Values], View]
    tries: tuple[Try, ...] = ()
    columns: tuple[tuple[str, ...], ...] = ()
    stored: Callable[[Values], bool] | None = None

    def __post_init__(self) -> None:
        if len({control.name for control in self.controls}) < len(self.controls):
            raise ValueError(f"two controls of explorer {self.name} have the same name")
        for values in ({}, *(attempt.values for attempt in self.tries)):
            self.complete(values)

    def complete(self, values: object) -> dict[str, Value]:
        """Every control's value: those given, checked, and the defaults of the rest."""
        if not isinstance(values, Mapping):
            raise InputError(f"values must map controls' names to values, not {quote(values)}.")
        controls = {control.name: control for control in self.controls}
        for name in values:
            if name not in controls:
                raise unknown("control", name, controls)
        return {name: c.check(values.get(name, c.default)) for name, c in controls.items()}
