"""`make check-install`: install ILS as a user would, outside the checkout, and run it from an empty folder.

The wheel is built from the working tree's tracked files, and the git URL gives the last commit.
Both go into one new environment, in turn, so that the heavy dependencies are installed once.
"""

import csv
import os
import shutil
import subprocess
import sys
import time
import venv
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parents[1]
HARNESS = ("baselines", "conf", "datasets", "metrics", "scripts")
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "ILS_DATA_DIR")
}
ENVIRONMENT["ILS_OFFLINE"] = "1"
STARTED = time.monotonic()

LIST_INSTALLED = "from importlib.metadata import files; print(*files('ils'), sep='\\n')"
CHECK_IMPORTS = """
import importlib.util, sys, ils
assert ils.__file__.startswith(sys.prefix), ils.__file__
for name in sys.argv[1:]:
    assert importlib.util.find_spec(name) is None, f"{name} is importable"
"""
WRITE_TABLES = """
from sklearn.datasets import load_wine
wine = load_wine(as_frame=True).frame
wine.to_csv("wine.csv", index=False)
wine[::20].drop(columns="target").to_csv("rows.csv", index=False)
"""


def run(*command, cwd, succeeds=True):
    command = [str(part) for part in command]
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    output = done.stdout + done.stderr
    expect(
        (done.returncode == 0) == succeeds, f"{' '.join(command)} exited with {done.returncode}:\n{output}"
    )
    return done.stdout if succeeds else output


def expect(condition, problem):
    if not condition:
        sys.exit(f"check-install: {problem}")


def step(text):
    print(f"[{time.monotonic() - STARTED:4.0f} s] {text}", flush=True)


def git_files(command, *arguments):
    return run("git", command, "-z", *arguments, cwd=ROOT).split("\0")[:-1]


def build_wheel(scratch):
    """Build from a copy, since a stale build/ folder can hide a file that the wheel would lack."""
    sources = [name for name in git_files("ls-files") if (ROOT / name).is_file()]
    for name in sources:
        (scratch / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, scratch / "source" / name)
    run(sys.executable, "-m", "build", "--outdir", scratch / "dist", scratch / "source", cwd=scratch)
    [wheel] = (scratch / "dist").glob("*.whl")
    with ZipFile(wheel) as archive:
        check_contents(archive.namelist(), sources)
    return wheel


def check_contents(shipped, sources):
    """Every module, config and asset is shipped, and nothing else."""
    expected = {name for name in sources if name.startswith("ils/")}
    expected |= {f"ilsbench/{name}" for name in sources if name.split("/")[0] in HARNESS}
    shipped = {name for name in shipped if ".dist-info/" not in name and not name.startswith("../")}
    expect("ils/py.typed" in shipped, "py.typed is not shipped")
    expect(expected <= shipped, f"not shipped; see pyproject.toml: {sorted(expected - shipped)}")
    expect(shipped <= expected, f"shipped by mistake: {sorted(shipped - expected)}")


def check_commands(programs, folder, *demo_overrides):
    folder.mkdir()
    run(programs / "python", "-c", CHECK_IMPORTS, *HARNESS, cwd=folder)

    step("  the demo")
    run(programs / "ils-reproduce", "experiment=demo", *demo_overrides, cwd=folder)
    for name in ("report.html", "results.csv", "counterfactuals.csv"):
        expect((folder / "results" / "demo" / name).is_file(), f"the demo wrote no {name}")

    step("  ils fit, ils explain")
    run(programs / "python", "-c", WRITE_TABLES, cwd=folder)
    run(programs / "ils", "fit", "wine.csv", "--target", "target", "--out", "model.ils", cwd=folder)
    run(programs / "ils", "explain", "model.ils", "rows.csv", "--out", "answers.csv", cwd=folder)
    with (folder / "answers.csv").open(newline="") as file:
        found = [answer["found"] for answer in csv.DictReader(file)]
    expect(found == ["True"] * 9, f"ils explain should answer nine rows, but gave {found}")


def check_missing_extras(programs, folder):
    step("  missing extras")
    for extra, command in {
        "explorer": ["ils", "explore", "wine.csv", "--target", "target", "--no-browser"],
        "peers": ["ils-reproduce", "experiment=peers", "datasets=[wine]", "+peers.datasets.wine.frozen=[]"],
        "cluster": [
            "ils-reproduce",
            "experiment=demo",
            "output=cluster",
            "executor=dask",
            "executor.address=unused",
        ],
    }.items():
        output = run(programs / command[0], *command[1:], cwd=folder, succeeds=False)
        is_helpful = f'pip install ".[{extra}]"' in output and "Traceback" not in output
        expect(is_helpful, f"without the extra {extra}, the message is:\n{output}")


def main():
    with TemporaryDirectory(prefix="ils-install-") as name:
        scratch = Path(name).resolve()
        programs = scratch / "environment" / "bin"
        pip = (programs / "python", "-m", "pip")
        install = (*pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt")

        step("Building the wheel")
        wheel = build_wheel(scratch)
        step("Installing the wheel in a new environment")
        venv.create(scratch / "environment", with_pip=True)
        run(*install, wheel, cwd=scratch)
        check_commands(programs, scratch / "from-wheel")
        check_missing_extras(programs, scratch / "from-wheel")

        step("Installing from the git URL")
        run(*pip, "uninstall", "--yes", "ils", cwd=scratch)
        run(*install, f"git+{ROOT.as_uri()}", cwd=scratch)
        installed = run(programs / "python", "-c", LIST_INSTALLED, cwd=scratch).splitlines()
        check_contents(installed, git_files("ls-tree", "-r", "--name-only", "HEAD"))
        # Every method has run from the wheel, and compiling UMAP again would double the time.
        check_commands(programs, scratch / "from-git", "methods=[ils,pca]", "k=[2]")
        step("The installed package works")


if __name__ == "__main__":
    main()
