"""The page inside Jupyter Notebook, with its own kernel."""

import inspect
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from importlib.metadata import distribution

import pytest
from explorer.browsing import expect, expect_prediction, slider

nbformat = pytest.importorskip("nbformat")
pytest.importorskip("notebook")


@contextmanager
def jupyter(folder):
    """Its address and token. It reads and writes nothing of the user's."""
    shared = distribution("notebook").locate_file("../../../share/jupyter").resolve()
    places = {f"JUPYTER_{name}_DIR": folder / name for name in ("CONFIG", "DATA", "RUNTIME")}
    places |= {"IPYTHONDIR": folder / "ipython", "JUPYTER_PATH": shared, "JUPYTERLAB_DIR": shared / "lab"}
    command = [sys.executable, "-m", "notebook", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command.append("--expose-app-in-browser")
    environment = os.environ | {name: str(place) for name, place in places.items()}
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            pattern = re.compile(r"(http://127\.0\.0\.1:\d+/)\w*\?token=(\w+)")
            yield next(filter(None, map(pattern.search, server.stderr))).groups()
        finally:
            server.terminate()  # it stops its kernels first
            server.communicate(timeout=60)


def test_a_cell_shows_the_page_and_the_notebook_carries_on(browser, loans, tmp_path):
    loans.frame.to_pickle(tmp_path / "loans.pickle")
    setup = f"import ils, numpy as np, pandas as pd\n{inspect.getsource(loans.model)}"
    sources = [
        setup,
        "ils.explore(approve, pd.read_pickle('loans.pickle'), port=0)",
        "print('carried', 'on')",
    ]
    cells = list(map(nbformat.v4.new_code_cell, sources))
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    (tmp_path / "loans.ipynb").write_text(json.dumps(nbformat.v4.new_notebook(cells=cells, metadata=kernel)))

    with jupyter(tmp_path) as (url, token), browser.new_context() as context:
        context.set_default_timeout(60_000)
        context.route(
            lambda address: not address.startswith("http://127.0.0.1:"), lambda route: route.abort()
        )
        page = context.new_page()
        page.goto(f"{url}notebooks/loans.ipynb?token={token}")
        # Jupyter skips a cell that is run while its kernel starts.
        session = "window.jupyterapp?.shell.currentWidget?.sessionContext"
        page.wait_for_function(f"{session}?.kernelDisplayStatus === 'idle'")
        page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        expect(page.locator(".jp-OutputArea-output").last).to_contain_text("carried on")
        assert not page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count()

        cell = page.frame_locator("iframe[title=Explorer]")
        expect(cell.locator("#overlay .current")).to_be_attached()
        slider(cell, "age").press("Home")
        expect_prediction(cell, loans.model, loans.frame.iloc[[0]].assign(age=18))
        cell.locator("#find").click()
        expect(cell.locator(".answer").first).to_be_visible()
        assert cell.locator("html").evaluate("page => page.scrollWidth <= innerWidth")
