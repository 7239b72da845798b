"""One explorer in WebKit, which Playwright can drive only in a build of its own."""

import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from labkit.explorers.frame import frame
from tests.site.built import page_of
from tests.site.conftest import lacking

pytestmark = [
    pytest.mark.browser,
    pytest.mark.filterwarnings("ignore:setting remote_server_addr"),  # Selenium's own doing
]


@pytest.fixture
def webkit(monkeypatch):
    driver, screen = (shutil.which(n) or lacking(f"no {n}") for n in ("WebKitWebDriver", "Xvfb"))
    command = [screen, "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as display:
        try:
            monkeypatch.setenv("DISPLAY", f":{display.stdout.readline().strip()}")
            options, service = webdriver.WebKitGTKOptions(), webdriver.WebKitGTKService(driver)
            with webdriver.WebKitGTK(options=options, service=service) as browser:
                yield browser
        finally:
            display.terminate()


@pytest.mark.slow
def test_a_link_is_simulated_then_a_try_is_shown_and_played(webkit, book):
    # A comparison is never stored.
    webkit.get(f"{book.url}{page_of('allreduce')}?allreduce=v1~size:4MiB~gdr:on~pin")
    root = webkit.find_element("css selector", "[data-explorer=allreduce]")

    def seconds():
        settled = ("ready", "error")
        WebDriverWait(webkit, 120).until(lambda _: root.get_dom_attribute("data-state") in settled)
        return float(root.get_dom_attribute("data-seconds"))

    def press(label):
        button = root.find_element("xpath", f".//button[.='{label}']")
        scroll = "arguments[0].scrollIntoView({ block: 'center', behavior: 'instant' })"
        webkit.execute_script(scroll, button)
        button.click()

    values = {"size": "4MiB", "gdr": True}
    assert seconds() == frame({"name": "allreduce", "values": values})["seconds"]
    press("GPUDirect")
    WebDriverWait(webkit, 30).until(lambda _: "4MiB" not in webkit.current_url)
    assert seconds() == frame({"name": "allreduce", "values": {"gdr": True}})["seconds"]
    press("Play")
    playhead = root.find_element("css selector", "[aria-label=Playhead]")
    WebDriverWait(webkit, 30).until(lambda _: int(playhead.get_property("value")) > 10)
    assert root.find_elements("css selector", ".lk-dots")
