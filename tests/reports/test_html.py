"""The HTML report, in headless Chromium."""

import json

import pytest

import hwprof
from support.browser import open_page, start_browser, wait_for
from support.profiles import HOSTILE, hostile_network, large_network, plain, small_network


@pytest.fixture(scope="module")
def browser():
    driver = start_browser()
    yield driver
    driver.quit()


@pytest.fixture
def show(browser, report, tmp_path):
    """Open a profile's page. Afterwards, it must have asked for nothing and logged nothing."""

    def run(profile):
        report(profile, "-o", tmp_path / "report.html")
        open_page(browser, tmp_path / "report.html")
        return browser

    yield run
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = [
        each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"
    ]
    assert [url for url in urls if not url.startswith(("data:", "blob:"))] == [
        (tmp_path / "report.html").as_uri()
    ]
    assert browser.get_log("browser") == []


def select(page, selector):
    return page.find_elements("css selector", selector)


def names(page):
    return page.execute_script(
        "return [...document.querySelectorAll('.layers .name')].map(n => n.textContent)"
    )


def click(page, selector, text):
    page.execute_script("arguments[0].click()", next(e for e in select(page, selector) if e.text == text))


def test_every_part_is_drawn(show):
    page = show(small_network())
    assert "Waiting on L3 transfers" in select(page, ".findings h3")[0].text
    for part in ("timeline", "bars", "balance", "roofline"):
        assert select(page, f".{part} .main-svg"), part


def test_the_table_sorts_and_filters(show):
    page = show(small_network())

    def layers():
        return [name for name in names(page) if name in ("conv", "dense", "flip")]

    assert layers() == ["conv", "dense", "flip"]
    click(page, ".layers th button", "cycles")
    assert layers() == ["dense", "conv", "flip"]
    click(page, ".layers th button", "cycles")
    assert layers() == ["flip", "conv", "dense"]
    select(page, ".layers input")[0].send_keys("gemm")
    assert layers() == ["dense"]


def test_a_layer_opens_down_to_tiles_and_cores(show):
    page = show(small_network())
    assert not select(page, ".layers .tiles, .layers .per-core")
    click(page, ".layers button.name", "conv")
    assert "3,900" in select(page, ".layers .per-core")[0].text
    while closed := select(page, ".layers button.name[aria-expanded=false]"):
        page.execute_script("arguments[0].click()", closed[0])
    assert "4,150" in select(page, ".layers .tiles")[0].text


def test_a_hundred_thousand_events_are_folded_and_zoom(show):
    profile = large_network(500, 20, cores=6)
    assert len(profile.spans) > 100_000
    page = show(profile)
    assert page.execute_script("return document.querySelectorAll('*').length") < 20_000
    chart = "document.querySelector('.timeline .chart')"
    page.execute_script(f"Plotly.relayout({chart}, {{'xaxis.range[0]': 0, 'xaxis.range[1]': 9000}})")
    assert wait_for(page, f"{chart}.layout.xaxis.range[1] == 9000")


def test_names_stay_text(show):
    page = show(hostile_network())
    assert page.execute_script("return window.hacked") is None
    assert not select(page, "main img, main a[href*='example.invalid'], main svg a")
    assert {HOSTILE[0], HOSTILE[1], HOSTILE[5]} <= set(names(page))


def test_parts_without_measurements_are_left_out(show):
    page = show(plain(a=10, b=30))
    assert not select(page, ".balance, .roofline, .cores, .findings")


def test_an_imported_log(show, samples):
    log = samples / "deeploy" / "ad_L3_db_tiling.log"
    page = show(hwprof.load(log))
    assert "Waiting on L3 transfers" in select(page, ".findings h3")[0].text
    assert not select(page, ".balance")
