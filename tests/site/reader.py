"""A reader's hands and eyes: a tab, and the explorers in it."""

import contextlib
import re
from html import unescape
from itertools import product

import pytest
from playwright.sync_api import expect

from labkit.explorers.frame import describe, frame
from publish import replies
from publish.fetch import npm_package

SETTLED = re.compile("ready|error")
PATIENCE_MS = 120_000
expect.set_options(timeout=30_000)  # the other core may be busy
PHONE = {"width": 390, "height": 844}
# Only Chromium lets a test read the clipboard.
_NOTE_COPIES = "navigator.clipboard.writeText = async (text) => { window.copied = text }"


@contextlib.contextmanager
def open_tab(browser, site, **options):
    """A page whose `problems` gathers console errors, exceptions and requests to other hosts."""
    problems = []
    elsewhere = re.compile(f"(?!{re.escape(site.url)})https?:")

    def note(request):
        if elsewhere.match(request.url):
            problems.append(f"asked for {request.url}")

    with contextlib.closing(browser.new_context(**options)) as context:
        context.on("request", note)  # a route would turn the browser's cache off
        if "permissions" not in options:
            context.add_init_script(f"if (navigator.clipboard) {_NOTE_COPIES}")
        page = context.new_page()
        page.on("console", lambda note: note.type == "error" and problems.append(note.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.problems = problems
        yield page


def sideways_scroll(page):
    """By how many pixels the page is wider than the screen."""
    root = "document.documentElement"
    return page.evaluate(f"{root}.scrollWidth - {root}.clientWidth")


def access_faults(page, contrast):
    """What axe finds serious. Contrast is slow to judge, and all pages have the same colours."""
    page.add_script_tag(path=npm_package("axe-core") / "axe.min.js")
    return page.evaluate(_AXE, contrast)


class Shown:
    """An explorer as it stands in a page."""

    def __init__(self, page, name):
        self.name = name
        self.declared = describe(name)
        self.root = page.locator(f'[data-explorer="{name}"]')

    def settle(self, timeout=PATIENCE_MS):
        expect(self.root).to_have_attribute("data-state", SETTLED, timeout=timeout)
        return self.root.get_attribute("data-state")

    def control(self, name):
        (label,) = (c["label"] for c in self.declared["controls"] if c["name"] == name)
        return self.root.locator(f'[name="{name}"]').and_(self.root.get_by_label(label, exact=True))

    def button(self, label):
        return self.root.locator("button").get_by_text(label, exact=True)

    def click(self, label):
        self.button(label).click()

    def copy(self, what):
        """What the button "Copy link" or "Copy command" copies."""
        self.click(f"Copy {what}")
        expect(self.root.locator('[data-show="done"]')).to_contain_text("Copied")
        return self.root.evaluate("() => window.copied")

    def text(self, place):
        return self.root.locator(f'[data-show="{place}"]').text_content()

    @property
    def seconds(self):
        return float(self.root.get_attribute("data-seconds"))

    def set(self, values):
        for control in (c for c in self.declared["controls"] if c["name"] in values):
            element, value = self.control(control["name"]), values[control["name"]]
            options = [option["value"] for option in control.get("options", ())]
            if control["kind"] == "toggle":
                element.set_checked(value)
            elif control["kind"] == "choice":
                element.select_option(index=options.index(value))
            else:
                element.fill(str(options.index(value)) if options else value)

    def two_changes(self):
        """A setting that has a result, and that only Python can give: no reply to it is stored."""
        index, defaults = replies.index(self.name), self.declared["defaults"]
        stored = [changes for changes, _ in index]
        singles = [changes for changes in stored if len(changes) == 1]
        typed = [
            {c["name"]: c["default"] + "\n"}
            for c in self.declared["controls"]
            if c["kind"] == "text"
        ]
        for first, second in product(singles, [*typed, *singles]):
            both = {k: v for k, v in (first | second).items() if v != defaults[k]}
            if (
                not replies.is_stored(index, both)
                and frame({"name": self.name, "values": both})["state"] == "ready"
            ):
                return both
        return stored[-1]  # every setting is stored

    def move(self, control):
        """Move a control off its default with the keyboard, and give its new value."""
        element, default = self.control(control["name"]), control["default"]
        if control["kind"] == "toggle":
            element.press("Space")
            return not default
        if control["kind"] == "text":
            element.press("Control+End")
            element.press("Enter")
            return default + "\n"
        values = [option["value"] for option in control["options"]]
        step = -1 if values.index(default) == len(values) - 1 else 1
        keys = (
            ("ArrowUp", "ArrowDown") if control["kind"] == "choice" else ("ArrowLeft", "ArrowRight")
        )
        element.press(keys[step > 0])
        return values[values.index(default) + step]

    def assert_shows(self, values, timeout=PATIENCE_MS):
        """The page shows what the native engine gives for these values."""
        __tracebackhide__ = True
        native = frame({"name": self.name, "values": values})
        case = f"{self.name} with {str(values)[:200]}"
        state = self.settle(timeout)
        assert (state, self.text("error")) == (native["state"], native.get("error", "")), case
        if state == "error":
            return
        # The engine's picoseconds are exact; the last bit of a logarithm may vary by platform.
        assert self.seconds == pytest.approx(native["seconds"], rel=1e-14, abs=0), case
        for place in ("headline", "explanation", "command"):
            assert self.text(place) == native[place], case
        if not self.text("comparison"):
            tips = re.findall("<title>(.*?)</title>", "".join(native["figures"]), re.DOTALL)
            assert self.root.evaluate(_DRAWN) == list(map(unescape, tips)), case


_DRAWN = """(root) => [...root.querySelectorAll("svg title, [data-tip]")]
    .map((mark) => mark.dataset.tip ?? mark.textContent)"""

# To a screen reader, a drawing is its label and a formula its MathML.
_AXE = """async (contrast) => {
    for (const each of document.querySelectorAll("svg[role=img], .katex-html"))
        each.replaceChildren();
    const rules = { "color-contrast": { enabled: contrast } };
    const options = { resultTypes: ["violations"], rules };
    return (await axe.run(contrast ? document : "article", options)).violations
        .filter((found) => ["serious", "critical"].includes(found.impact))
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 160)}`));
}"""
