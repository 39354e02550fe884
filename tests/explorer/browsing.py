"""Drives the page in real Chromium. A visit fails on a console error or a request to another host."""

import csv
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

import ils

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)

# How much wider an element would be with no limit.
SHORTFALL = """element => {
    const [shown, style] = [element.getBoundingClientRect().width, element.style.cssText];
    element.style.cssText = "position: fixed; width: max-content; field-sizing: content";
    const needed = element.getBoundingClientRect().width;
    element.style.cssText = style;
    return needed - shown;
}"""


def serve(model, frame, *labels, **settings):
    """A server whose spaces are barely trained, unless they may come from the cache."""
    settings = {"port": 0, "block": False, "open_browser": False, "cache": False} | settings
    if settings["cache"]:
        return ils.explore(model, frame, *labels, **settings)
    with patch("ils.explorer.training._STEPS", 60):
        return ils.explore(model, frame, *labels, **settings)


@contextmanager
def run_command(*arguments):
    """`ils explore` in a process of its own. After its Ctrl-C, `output` is what else it wrote."""
    with subprocess.Popen(
        [
            sys.executable,
            "-m",
            "ilsbench.scripts.cli",
            "explore",
            *map(str, arguments),
            "--port=0",
            "--no-browser",
        ],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background would pass on its own deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())
            assert address, process.stderr.read()
            yield (server := SimpleNamespace(url=address[0]))
            process.send_signal(signal.SIGINT)
            server.output = "".join(process.communicate(timeout=120))
            assert process.returncode == 0, server.output
        finally:
            process.kill()


@contextmanager
def visit(browser, server, width=1280, height=800, link=""):
    page = browser.new_page()
    page.set_viewport_size({"width": width, "height": height})
    page.set_default_timeout(60_000)
    page.faults = faults = []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on(
        "request", lambda sent: sent.url.startswith((server.url, "blob:", "data:")) or faults.append(sent.url)
    )
    try:
        page.goto(server.url + link)
        expect(page.locator("#overlay .current")).to_be_attached()
        yield page
    finally:
        page.close()
    assert not faults


def settle(page):
    expect(page.locator("body")).to_have_attribute("data-busy", "false")


def load(page, position):
    page.fill("#row-number", str(position + 1))
    page.keyboard.press("Enter")
    settle(page)


def expect_prediction(page, model, row):
    shares = model(row)[0]
    expect(page.locator("#prediction strong")).to_contain_text(f"class {shares.argmax()}: {shares.max():.1%}")


def slider(page, name):
    return page.get_by_role("slider", name=name, exact=True)


def value(page, name):
    return page.get_by_label(f"{name}, exact value", exact=True)


def names(page):
    return page.locator(".control .name").all_inner_texts()


def centre(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def choose_group(page, group, **option):
    page.locator(f"#lasso-{group}").scroll_into_view_if_needed()
    page.select_option(f"#choose-{group}", **option)


def lasso(page, group, left, right):
    page.locator(f"#lasso-{group}").scroll_into_view_if_needed()
    graph = f"document.querySelector('#lasso-{group} .js-plotly-plot')"
    page.wait_for_function(f"{graph}?._ev?.listenerCount('plotly_selected') > 1")  # Dash's, and the page's
    area = page.locator(f"#lasso-{group} .nsewdrag")
    box = area.bounding_box()
    corners = [(left, 0.1), (right, 0.12), (right, 0.95), (left + 0.01, 0.97)]
    first, *rest = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in corners]
    page.mouse.move(*first)
    page.mouse.down()
    for corner in rest:
        page.mouse.move(*corner, steps=3)
    page.mouse.up()
    expect(page.locator(f"#choose-{group}")).to_have_value("lasso")
    return [first, *rest]


def hover_loneliest_point(page):
    """Return where it is on the screen."""
    script = """points => points.map(point => point.getBoundingClientRect())
        .map(box => [box.x + box.width / 2, box.y + box.height / 2])"""
    points = np.array(page.locator("#map .point").evaluate_all(script))
    box = page.locator("#map .nsewdrag").bounding_box()
    least, size = np.array([box["x"], box["y"]]), np.array([box["width"], box["height"]])
    is_inside = (points - least > [5, 40]) & (points - least < size - 5)
    points = points[is_inside.all(axis=1)]  # and clear of the toolbar
    gaps = np.linalg.norm(points[:, None] - points, axis=2) + np.diag(np.full(len(points), np.inf))
    point = points[gaps.min(axis=1).argmax()]
    page.mouse.move(*point)
    expect(page.locator("#map .hovertext")).to_be_visible()
    return point


@contextmanager
def still_clock(page, then=2_000):
    """The page's time stands still, however busy the machine is, and then runs `then` milliseconds."""
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    yield
    page.clock.run_for(then)
    page.clock.resume()


def hovered_row(page):
    return int(re.search(r"Row (\d+)", page.locator("#map .hovertext").text_content())[1])


def enter(page, name, text):
    value(page, name).fill(text)
    page.keyboard.press("Enter")
    settle(page)


def find_answers(page):
    page.click("#find")
    expect(page.locator(".answer").first).to_be_visible()
    return page.locator(".answer p").all_inner_texts()


def download(page):
    with page.expect_download() as started:
        page.click("#download")
    with started.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def control(page, name):
    return page.locator(".control").filter(has=page.get_by_label(f"Lock {name}", exact=True))
