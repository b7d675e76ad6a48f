"""Headless Chromium, for the tests of the HTML report."""

import shutil

import pytest


def start_browser():
    """Return a driver that can reach no host, or skip the test."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    chromedriver = shutil.which("chromedriver")
    if not chromium or not chromedriver:
        pytest.skip("needs chromium and chromedriver")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    for flag in (
        "--headless=new",
        "--no-sandbox",  # it does not start as root otherwise, as in most containers
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=1280,1000",
    ):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(chromedriver))


def wait_for(driver, expression):
    """Return the value of a JavaScript expression once it is true."""
    from selenium.webdriver.support.ui import WebDriverWait

    return WebDriverWait(driver, 120, 0.05).until(lambda _: driver.execute_script(f"return {expression}"))


def open_page(driver, path):
    """Load a report and wait until all its charts are drawn."""
    driver.get(path.as_uri())
    wait_for(driver, "document.body.dataset.ready")
