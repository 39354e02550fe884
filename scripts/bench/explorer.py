"""Times the explorer as a user meets it: the real command, and its page in Chromium."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

lazy from playwright.sync_api import sync_playwright

from ilsbench.datasets.openml_cache import data_folders, fetch
from ilsbench.datasets.titanic import OPENML_ID

_ADULT = 1590
_MOVES = 40

# The slider jumps and is released at once, so that no request made during a drag can answer for it.
# The clock stops once the frame that holds the new arrows has been painted.
_MOVE = """async (share) => {
  const slider = document.querySelector('input[type=range][aria-label="age"]');
  const redrawn = new Promise((resolve) => new MutationObserver((_, observer) => {
    if (document.body.dataset.busy === "false") resolve(observer.disconnect());
  }).observe(document.body, { attributeFilter: ["data-busy"] }));
  const start = performance.now();
  slider.value = Number(slider.min) + share * (slider.max - slider.min);
  for (const name of ["input", "change"]) slider.dispatchEvent(new Event(name, { bubbles: true }));
  await redrawn;
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}"""


def measure(quick: bool) -> dict[str, float]:
    """Seconds from the command to the first arrows, and median milliseconds from a slider to its redraw."""
    chromium = shutil.which("chromium")
    if chromium is None:
        raise FileNotFoundError("Timing the explorer needs `chromium` on the PATH.")
    moves = _MOVES // 4 if quick else _MOVES
    figures = {}
    fetch("titanic", OPENML_ID)
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        # An empty cache for the trained weights, but the datasets from where they are.
        folder = next(folder for folder in data_folders() if (folder / "titanic.parquet").exists())
        environment = {**os.environ, "XDG_CACHE_HOME": scratch, "ILS_DATA_DIR": str(folder)}
        browser = playwright.chromium.launch(executable_path=chromium)
        with _opened(browser, ["titanic"], environment) as (_, seconds):
            figures["titanic_cold_start_seconds"] = seconds
        with _opened(browser, ["titanic"], environment) as (page, seconds):
            figures["titanic_cached_start_seconds"] = seconds
            figures["titanic_slider_ms"] = _median_move(page, moves)

        adult = Path(scratch, "adult.parquet")
        fetch("adult", _ADULT).to_parquet(adult)
        with _opened(browser, [str(adult), "--target", "class"], environment) as (page, seconds):
            figures["adult_cold_start_seconds"] = seconds
            figures["adult_slider_ms"] = _median_move(page, moves)
        with _opened(browser, [str(adult), "--target", "class"], environment) as (page, seconds):
            figures["adult_cached_start_seconds"] = seconds
    return figures


@contextmanager
def _opened(browser: Any, arguments: list[str], environment: dict[str, str]) -> Iterator[tuple[Any, float]]:
    command = [
        sys.executable,
        "-m",
        "ilsbench.scripts.cli",
        "explore",
        *arguments,
        "--port=0",
        "--no-browser",
    ]
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline() if server.stdout else "")
            if address is None:
                raise RuntimeError(f"`ils explore {' '.join(arguments)}` did not start.")
            page.goto(address[0])
            page.wait_for_function("document.querySelector('#overlay .current')", timeout=120_000)
            yield page, time.perf_counter() - start
        finally:
            page.close()
            server.terminate()


def _median_move(page: Any, moves: int) -> float:
    # The list keeps its lines while one has the focus, as it does under a user's hand.
    page.focus('input[type=range][aria-label="age"]')
    return statistics.median(page.evaluate(_MOVE, (move * 0.37 + 0.1) % 1) for move in range(moves))


if __name__ == "__main__":
    for name, value in measure(quick=False).items():
        print(f"{name}: {value:.1f}")
