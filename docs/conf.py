"""The manual's settings. `make docs` builds it."""

from importlib.metadata import version as installed

from sphinx.application import Sphinx

project = "ILS"
release = installed("ils")
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]
myst_heading_anchors = 3
numpydoc_show_class_members = False
autodoc_typehints = "none"
autodoc_member_order = "bysource"
html_theme = "furo"
html_show_copyright = False


def _offer_results_as_files(app: Sphinx, name: str, source: list[str]) -> None:
    # The published tables are Markdown too, but are no pages of the manual.
    source[0] = source[0].replace("](../results/", "](path:../results/")


def setup(app: Sphinx) -> None:
    app.connect("source-read", _offer_results_as_files)
