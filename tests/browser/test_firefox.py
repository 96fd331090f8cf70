"""The first minute in Firefox. Playwright drives only its own build, so this uses Selenium."""

import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from tests.conftest import skip_unless_ci

pytestmark = pytest.mark.browser
# Every part of the page lies in a shadow tree.
FIND = """
const [selector, text] = arguments
const within = (root) => [...root.querySelectorAll("*")].flatMap(
    (el) => [el, ...(el.shadowRoot ? within(el.shadowRoot) : [])])
return within(document).find((el) => el.matches(selector) && el.checkVisibility()
    && el.textContent.toLowerCase().includes(text.toLowerCase()))
"""
WATCH = """
window.faults = []
addEventListener("error", (event) => faults.push(event.message))
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)))
"""


@contextmanager
def running_firefox():
    program, driver = (
        shutil.which("firefox-esr") or shutil.which("firefox"),
        shutil.which("geckodriver"),
    )
    if not (program and driver):
        skip_unless_ci("Firefox and geckodriver are not both on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as firefox:
        firefox.set_window_size(1440, 1000)
        yield firefox


def find(firefox, selector, text=""):
    return WebDriverWait(firefox, 120).until(lambda _: firefox.execute_script(FIND, selector, text))


def test_training_moves_with_a_slider_and_the_views_open(server):
    with running_firefox() as firefox:
        firefox.get(f"{server.url}?dataset=toy")
        firefox.execute_script(WATCH)
        find(firefox, '[aria-label*="Iteration"][aria-valuetext*="finished"]')
        heatmap = find(firefox, 'canvas[aria-label="Heatmap"]')

        def pixels():
            return firefox.execute_script("return arguments[0].toDataURL()", heatmap)

        before, slider = pixels(), find(firefox, 'input[aria-label*="Balance"]')
        webdriver.ActionChains(firefox).drag_and_drop_by_offset(slider, -60, 0).perform()
        assert float(slider.get_attribute("aria-valuetext")) < 0.4
        WebDriverWait(firefox, 60).until(lambda _: pixels() != before)

        find(firefox, "button", "Study").click()
        find(firefox, "button", "2. Verdict").click()
        find(firefox, "span", "Which metric suits this data?")
        assert firefox.execute_script("return faults") == []
